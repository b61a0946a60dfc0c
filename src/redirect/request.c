#include "redirect/request.h"

#include "job/doorbell.h"
#include "stats/trace.h"
#include "thread/demand.h"
#include "util/log.h"

#include <assert.h>
#include <stdlib.h>

/* A ring can be lost, or come before the message. So while no answer comes we ring again, at
 * growing intervals. */
#define FIRST_RING (80 * MICROSECOND)
#define SLOWEST_RING (2 * MILLISECOND)

void request_table_start(struct request_table *table)
{
    table->credits = credits_new();
    table->balances = allocate_or_die(job.nodes, sizeof *table->balances);
    table->sent = allocate_or_die(job.size - job.ranks, sizeof *table->sent);
    dispatch_start(&table->dispatch);
    table->slots = allocate_or_die(REQUESTS, sizeof *table->slots);
}

void request_table_stop(struct request_table *table)
{
    WAIT_UNTIL(offer_reap(&table->dispatch.offers, &table->staging), stuck_say, MPI_WIN_NULL,
               WAIT_FOR_END);
    dispatch_stop(&table->dispatch);
    free(table->credits.used);
    free(table->balances);
    free(table->sent);
    for (int i = 0; i < table->touched; i++) {
        free(table->slots[i].results_room);
        free(table->slots[i].offer);
    }
    free(table->slots);
}

/* Counts a request as under way, or with -1 as over. */
static void count_request(struct request_table *table, struct request *request, int change)
{
    credits_count(&table->credits, request->ghost, request->lane, change);
    request_balance(table, request->ghost)->pins += change;
    request->window->in_flight += change;
    demand_add(&demand.transfers, change);
}

struct request *request_take(struct request_table *table, struct window *window, int rank,
                             int ghost, enum lane lane, enum command command)
{
    while (table->slots[table->first_free].window)
        table->first_free++;
    assert(table->first_free < REQUESTS);
    for (int leg = 0; leg < LEGS; leg++)
        table->legs[table->first_free][leg] = MPI_REQUEST_NULL;
    table->end = (int)larger(table->end, table->first_free + 1);
    table->touched = (int)larger(table->touched, table->end);

    struct request *request = &table->slots[table->first_free];
    request->window = window;
    request->rank = rank;
    request->legs = table->legs[table->first_free];
    request->agent = AGENT_NONE;
    request->operations = 0;
    request->bytes = 0;
    request->grequest = NULL;
    request->batch_results = NULL;
    request->payload = request->answer = NULL;
    request->answer_size = 0;
    request->for_several = request->payload_staged = request->answer_staged = false;
    request->is_launched = request->unannounced = request->holds_buffers = false;
    request->sequence = table->next_sequence++;
    request->ghost = ghost;
    request->lane = lane;
    count_request(table, request, 1);
    request->message.header = (struct header){
        .command = command,
        .urgent = window->hints.urgent,
        .tag = TAG_FIRST_ANSWER + TAGS_PER_REQUEST * table->first_free,
        .process = window_process(window, rank),
        .control = window_control(window, rank),
    };
    return request;
}

static void give_back(struct request_table *table, struct request *request)
{
    count_request(table, request, -1);
    request->window = NULL;
    table->first_free = (int)smaller(table->first_free, request - table->slots);
    while (table->end > 0 && !table->slots[table->end - 1].window)
        table->end--;
}

static void restart_ringing(struct request_table *table, int64_t now)
{
    table->ring_interval = FIRST_RING;
    table->next_ring = now + table->ring_interval;
}

static void announce(struct request_table *table, struct request *request)
{
    int64_t now = clock_now();
    if (table->at_ghosts == 1)
        table->last_look = now;
    request->unannounced = table->putting_off_rings || !doorbell_announce(request->ghost, now);
    /* A ghost that is woken on our own core does its work before the ring returns. The calls that
     * send other commands count as waiting from start to end. */
    int64_t ringing = job.wants_report ? clock_now() - now : 0;
    stats.spent += ringing;
    if (request->lane != LANE_CONTROL && !progress_is_running)
        stats_wait(request->window->stats, ringing);
    if (request->unannounced)
        atomic_store_explicit(&table->rings_owed, true, memory_order_relaxed);
    restart_ringing(table, now);
}

static void post(struct request_table *table, struct request *request)
{
    struct header *header = &request->message.header;
    if (request->agent == AGENT_TARGET) {
        offer_post(&table->staging, request, &table->send_times);
        dispatch_note_offer(&table->dispatch, request);
        return;
    }
    header->number = table->sent[job_ghost_number(request->ghost)]++;
    header->asks_news =
        (request->lane != LANE_CONTROL &&
         balance_wants_load(request_balance(table, request->ghost), request->ghost)) ||
        dispatch_wants_news(&table->dispatch, request);
    table->at_ghosts++;
    slot_post(request, &request->message, &table->send_times);
    announce(table, request);
}

static bool is_multicast(const struct request *request)
{
    const struct header *header = &request->message.header;
    return header->command == COMMAND_OPERATE && header->operation.others > 0;
}

void request_launch(struct request_table *table, struct request *request)
{
    struct header *header = &request->message.header;
    assert(request->window && !request->is_launched);
    int64_t start = trace_now();
    stats.messages++;
    table->multicasts += is_multicast(request);
    /* A flow with no start would be an error in the trace. */
    if (start && timeline.count < timeline.capacity)
        header->flow = (uint32_t)stats.messages;
    request->is_launched = true;
    table->launched++;
    dispatch_admit(&table->dispatch, request);
    if (request->agent != AGENT_NONE)
        post(table, request);
    request->holds_buffers |= request->answer || (request->payload && !request->payload_staged);
    if (request->holds_buffers && request->grequest)
        grequest_extend(request->grequest);
    if (start)
        trace_record((struct event){.name = "request",
                                    .start = start,
                                    .flow = trace_flow(job.self, header->flow),
                                    .kind = EVENT_REQUEST});
}

static int refused_rank(struct request *request)
{
    if (!is_multicast(request) || request->culprit == 0)
        return request->rank;
    int rank = 0, process = message_others(&request->message)[request->culprit - 1].process;
    while (window_process(request->window, rank) != process)
        rank++;
    return rank;
}

static void take_answer(struct request_table *table, struct request *request,
                        const MPI_Status *status)
{
    int length, expected = (int)request->answer_size;
    PMPI_Get_count(status, MPI_BYTE, &length);
    if (request->agent == AGENT_GHOST)
        doorbell_heard_from(request->ghost, table->last_look);
    else
        stats_reroute(request->window->stats, ROUTE_GHOST, ROUTE_TARGET, request->operations,
                      request->bytes);
    dispatch_note_answer(&table->dispatch, request, table->last_look);
    if (request->batch_results)
        batch_results_deliver(request->batch_results, request->window,
                              request->message.header.batch.fetched, length);
    else if (length == expected && request->answer_staged)
        cursor_unpack(&request->result, request->answer, length);
    else if (length != expected)
        window_note_refusal(request->window, refused_rank(request));
    if (request->answer_staged) {
        layout_release(&request->result_layout);
        staging_give(&table->staging, request->answer);
    }
}

static void take_news(struct request_table *table, const struct request *request)
{
    if (request->lane != LANE_CONTROL && job_node_of(request->ghost)->ghosts > 1)
        balance_note_load(request_balance(table, request->ghost), request->ghost,
                          request->news.load);
    dispatch_note_news(&table->dispatch, request);
    if (request->news.target_waits)
        offer_reap(&table->dispatch.offers, &table->staging);
}

/* Acts on whichever of the request's legs are over. */
static void retire_if_done(struct request_table *table, int index)
{
    struct request *request = &table->slots[index];
    const MPI_Request *legs = table->legs[index];
    bool answered = legs[RECEIVING_ANSWER] == MPI_REQUEST_NULL;
    if (!request->window || legs[SENDING_PAYLOAD] != MPI_REQUEST_NULL)
        return;
    if (request->holds_buffers && (answered || (request->payload && !request->answer))) {
        request->holds_buffers = false;
        if (request->grequest)
            grequest_reduce(request->grequest);
    }
    if (!answered || legs[SENDING_MESSAGE] != MPI_REQUEST_NULL ||
        legs[RECEIVING_NEWS] != MPI_REQUEST_NULL)
        return;
    table->at_ghosts -= request->agent == AGENT_GHOST;
    if (request->payload_staged)
        staging_give(&table->staging, request->payload);
    table->launched--;
    table->multicasts -= is_multicast(request);
    give_back(table, request);
}

static void ring(struct request_table *table, bool only_if_owed)
{
    for (int i = 0, rung = NO_PROCESS; i < table->end; i++) {
        struct request *request = &table->slots[i];
        if (request->window && request->agent == AGENT_GHOST && request->ghost != rung &&
            (request->unannounced || !only_if_owed))
            (only_if_owed ? doorbell_wake : doorbell_ring)(rung = request->ghost);
        request->unannounced = false;
    }
    atomic_store_explicit(&table->rings_owed, false, memory_order_relaxed);
}

void request_pay_rings(struct request_table *table)
{
    if (table->rings_owed)
        ring(table, true);
}

static void ring_again(struct request_table *table, int64_t now)
{
    ring(table, false);
    table->ring_interval = smaller(2 * table->ring_interval, SLOWEST_RING);
    table->next_ring = now + table->ring_interval;
}

static bool frees_ghost_buffer(const struct request_table *table, const struct request *request)
{
    const struct operation_header *header = &request->message.header.operation;
    return request->agent == AGENT_GHOST && request->answer_size > MESSAGE_SIZE &&
           credits_used(&table->credits, request->ghost, request->lane) > CHUNKS_STARTED &&
           (header->action.atomic || header->dimensions || header->blocks);
}

static bool recall_overdue(struct request_table *table, int64_t now)
{
    const struct request *offer = dispatch_find_overdue(&table->dispatch, now);
    if (!offer || !request_has_room(table, offer->ghost, LANE_CONTROL, false))
        return false;
    struct request *recall =
        request_take(table, offer->window, offer->rank, offer->ghost, LANE_CONTROL, COMMAND_RECALL);
    dispatch_load_recall(&table->dispatch, recall, now);
    stats.recalls++;
    request_launch(table, recall);
    return true;
}

static void post_released(struct request_table *table)
{
    struct request *ready = dispatch_release(&table->dispatch, &table->staging);
    for (; ready; ready = ready->next_ready)
        post(table, ready);
    request_pay_rings(table);
}

enum progress request_advance(struct request_table *table)
{
    if (!table->launched)
        return PROGRESS_IDLE;
    int count;
    PMPI_Testsome(table->end * LEGS, &table->legs[0][0], &count, table->ended, table->statuses);
    const struct request *relieved = NULL;
    for (int i = 0; i < count; i++) {
        struct request *request = &table->slots[table->ended[i] / LEGS];
        if (table->ended[i] % LEGS == RECEIVING_ANSWER)
            take_answer(table, request, &table->statuses[i]);
        if (table->ended[i] % LEGS == RECEIVING_NEWS)
            take_news(table, request);
        if (table->ended[i] % LEGS == RECEIVING_ANSWER && frees_ghost_buffer(table, request))
            relieved = request;
    }
    for (int i = 0; i < count; i++)
        retire_if_done(table, table->ended[i] / LEGS);
    if (table->dispatch.has_changed)
        post_released(table);
    if (!table->launched)
        return PROGRESS_MADE;
    int64_t now = progress_time();
    /* It sleeps while we take its answers, and would not know that it can go on. */
    if (relieved && credits_used(&table->credits, relieved->ghost, relieved->lane) > 0)
        doorbell_announce(relieved->ghost, now);
    table->last_look = now;
    /* An answer may be lying behind those that this poll has found. */
    while (count <= 0 && table->dispatch.open && recall_overdue(table, now))
        continue;
    if (now >= table->next_ring && table->at_ghosts)
        ring_again(table, now);
    else if (count > 0)
        restart_ringing(table, now);
    else
        request_pay_rings(table);
    return count > 0 ? PROGRESS_MADE : PROGRESS_POLLED;
}

int64_t request_payload_bytes(const struct request_table *table)
{
    int64_t bytes = 0;
    for (int i = 0; i < table->end; i++)
        if (table->slots[i].window && table->slots[i].agent == AGENT_GHOST &&
            table->legs[i][SENDING_PAYLOAD] != MPI_REQUEST_NULL)
            bytes += table->slots[i].message.header.operation.bytes;
    return bytes;
}

/* A request that has been answered has left the table. */
static bool has_reached(const struct request *request, enum completion_level level)
{
    const MPI_Request *legs = request->legs;
    bool sent = request->agent == AGENT_GHOST && legs[SENDING_MESSAGE] == MPI_REQUEST_NULL;
    switch (level) {
    case COMPLETE_HANDED:
        return request->agent == AGENT_GHOST;
    case COMPLETE_SENT:
        return sent || request->lane != LANE_CONTROL;
    case COMPLETE_LEFT:
        return !request->message.header.counted ||
               (sent && legs[SENDING_PAYLOAD] == MPI_REQUEST_NULL);
    case COMPLETE_LOCAL:
        return !request->holds_buffers;
    case COMPLETE_REMOTE:
        return request->lane == LANE_CONTROL;
    default:
        return false;
    }
}

static bool may_reach(const struct request *request, int rank)
{
    return rank == EVERY_RANK || rank == request->rank ||
           (request->for_several &&
            job_on_one_node(request->ghost, window_process(request->window, rank)));
}

const struct request *request_find_incomplete(const struct request_table *table,
                                              const struct flush_scope *scope)
{
    for (int i = 0; i < table->end; i++) {
        const struct request *request = &table->slots[i];
        if (request->window && (!scope->window || request->window == scope->window) &&
            request->sequence < scope->before && may_reach(request, scope->rank) &&
            !has_reached(request, scope->level))
            return request;
    }
    return NULL;
}

const struct request *request_oldest(const struct request_table *table)
{
    const struct request *oldest[2] = {NULL, NULL};
    for (int i = 0; i < table->end; i++) {
        const struct request **of_kind = &oldest[table->slots[i].lane == LANE_CONTROL];
        if (table->slots[i].window &&
            (!*of_kind || table->slots[i].sequence < (*of_kind)->sequence))
            *of_kind = &table->slots[i];
    }
    return oldest[0] ? oldest[0] : oldest[1];
}

bool request_uses_shelf(const struct request_table *table, int process, int shelf)
{
    for (int i = 0; i < table->end; i++) {
        const struct header *header = &table->slots[i].message.header;
        if (table->slots[i].window && header->command == COMMAND_OPERATE &&
            header->process == process && header->operation.shelf == shelf)
            return true;
    }
    return false;
}

bool request_precedes_elsewhere(const struct request_table *table, const struct window *window,
                                int ghost, bool multicasting)
{
    for (int i = 0; (multicasting || table->multicasts > 0) && i < table->end; i++) {
        const struct request *request = &table->slots[i];
        if (request->window && request->lane != LANE_CONTROL &&
            (multicasting || is_multicast(request)) && request->ghost != ghost &&
            job_on_one_node(request->ghost, ghost) &&
            (request->window == window || windows_may_overlap(request->window, window)))
            return true;
    }
    return false;
}
