#include "redirect/dispatch.h"

#include "job/doorbell.h"
#include "job/progress.h"
#include "target/presence.h"
#include "thread/native_lock.h"
#include "util/log.h"

#include <assert.h>
#include <stdlib.h>

/* An origin waits for its target about as long as the ghost would take, and for the data. */
#define LEAST_PATIENCE (30 * MICROSECOND)
#define MOST_PATIENCE (300 * MICROSECOND)
enum { BYTES_PER_NANOSECOND = 2 };

/* A rank in a fence of the window is sure to come, and only a large operation gains by being
 * applied before it does. */
#define PATIENCE_IN_FENCE MILLISECOND

/* Within a flood. */
enum { MESSAGES_PER_NEWS = 8 };

enum { MOST_ABANDONED_PAYLOADS = 32 };

/* So that there is always a credit to be had for a recall. */
enum { MOST_OFFERED_LOCKS = CONTROL_REQUESTS / 4 };

void dispatch_start(struct dispatch *dispatch)
{
    dispatch->prospects = allocate_or_die(job.size, sizeof *dispatch->prospects);
    dispatch->nodes = allocate_or_die(job.nodes, sizeof *dispatch->nodes);
}

void dispatch_stop(struct dispatch *dispatch)
{
    free(dispatch->prospects);
    free(dispatch->nodes);
}

static struct prospect *prospect_of(const struct dispatch *dispatch, const struct request *request)
{
    return &dispatch->prospects[request->message.header.process];
}

static struct dispatch_node *node_of(const struct dispatch *dispatch, const struct request *request)
{
    return &dispatch->nodes[job.processes[request->ghost].node];
}

/* A lock's messages need no order, since each waits for the answer that it depends on. Urgent
 * operations all go to the ghost, and are meant to overtake the others. */
static bool keeps_order(const struct request *request)
{
    return request->lane == LANE_SHORT || request->lane == LANE_BULK;
}

static bool is_mapped(const struct window *window, int rank)
{
    return target_table_read(&window->target_table, rank, COLUMN_MAPPED);
}

static bool gains_by_offers(const struct window *window, int rank, int ghost)
{
    /* Our own progress thread recalls them while we compute. */
    if (window->hints.urgent || !window->is_served_by_ranks || stats.thread.state != THREAD_ON ||
        native_lock.vetoes)
        return false;
    /* A ghost with a core of its own is as quick, except in private memory. */
    return !doorbell_lingers(ghost) || !is_mapped(window, rank);
}

static bool could_be_offered(const struct request *request)
{
    return !request->for_several && command_can_be_offered(request->message.header.command) &&
           gains_by_offers(request->window, request->rank, request->ghost);
}

/* The ghost takes a long write straight from the origin's buffer, while the origin goes on. */
static bool fits_an_offer(const struct dispatch *dispatch, const struct request *request)
{
    if (request->lane == LANE_CONTROL)
        return dispatch->offered_locks < MOST_OFFERED_LOCKS;
    return !request->payload ||
           (dispatch->offers.abandoned_payloads < MOST_ABANDONED_PAYLOADS &&
            (request->payload_staged || request->message.header.operation.size <= STAGED_CHUNK));
}

/* Returns how long the ghost would spend in the kernel, to reach the target's private memory. */
static int64_t crossing_time(const struct request *request)
{
    const struct operation_header *operation = &request->message.header.operation;
    if (is_mapped(request->window, request->rank))
        return 0;
    if (request->message.header.command != COMMAND_OPERATE || operation->bytes == 0)
        return request->operations * (int64_t)REGION_CALL_TIME;
    return operation->bytes * larger(operation->blocks, 1) / operation->length * REGION_PIECE_TIME;
}

static bool is_worth_offering(const struct prospect *prospect, const struct request *request)
{
    return trust_holds(&prospect->trust) ||
           (prospect->trust.signs > 0 && crossing_time(request) > 2 * LEAST_PATIENCE);
}

static enum agent choose(const struct dispatch *dispatch, const struct request *request)
{
    const struct prospect *prospect = prospect_of(dispatch, request);
    const struct dispatch_node *node = node_of(dispatch, request);
    bool would_overtake = keeps_order(request) && (prospect->at_ghost || node->at_ghost);
    if (is_worth_offering(prospect, request) && prospect->recall == RECALL_NONE &&
        !would_overtake && could_be_offered(request) && fits_an_offer(dispatch, request))
        return AGENT_TARGET;
    bool follows_offers = request->for_several ? node->offers > 0 : prospect->first != NULL;
    return keeps_order(request) && follows_offers ? AGENT_NONE : AGENT_GHOST;
}

static void count_at_ghost(struct dispatch *dispatch, const struct request *request, int change)
{
    if (keeps_order(request) && request->for_several)
        node_of(dispatch, request)->at_ghost += change;
    else if (keeps_order(request))
        prospect_of(dispatch, request)->at_ghost += change;
}

static void count_offer(struct dispatch *dispatch, const struct request *request, int change)
{
    dispatch->held += change;
    dispatch->offered_locks += request->lane == LANE_CONTROL ? change : 0;
    node_of(dispatch, request)->offers += change;
}

static void assign(struct dispatch *dispatch, struct request *request, enum agent agent)
{
    struct prospect *prospect = prospect_of(dispatch, request);
    request->agent = agent;
    if (agent == AGENT_GHOST) {
        count_at_ghost(dispatch, request, 1);
        return;
    }
    request->message.header.number = prospect->next_offer++;
    request->next = NULL;
    *(prospect->first ? &prospect->last->next : &prospect->first) = request;
    prospect->last = request;
    count_offer(dispatch, request, 1);
    if (!prospect->is_open) {
        prospect->is_open = true;
        prospect->next_open = dispatch->open;
        dispatch->open = prospect;
    }
}

void dispatch_admit(struct dispatch *dispatch, struct request *request)
{
    struct dispatch_node *node = node_of(dispatch, request);
    enum agent agent =
        keeps_order(request) && node->parked ? AGENT_NONE : choose(dispatch, request);
    if (agent != AGENT_NONE) {
        assign(dispatch, request, agent);
        return;
    }
    struct request **link = &dispatch->parked;
    while (*link)
        link = &(*link)->next;
    *link = request;
    request->next = NULL;
    node->parked++;
    dispatch->held++;
}

void dispatch_note_offer(struct dispatch *dispatch, const struct request *offer)
{
    struct prospect *prospect = prospect_of(dispatch, offer);
    if (prospect->settled == offer->message.header.number)
        prospect->since = clock_now();
}

bool dispatch_wants_news(const struct dispatch *dispatch, const struct request *request)
{
    const struct header *header = &request->message.header;
    bool is_due =
        prospect_of(dispatch, request)->at_ghost <= 1 || header->number % MESSAGES_PER_NEWS == 0;
    /* A target that is late may only be taking page faults. */
    return header->command == COMMAND_ASK || header->command == COMMAND_WAKE ||
           header->command == COMMAND_RECALL || (is_due && could_be_offered(request));
}

void dispatch_note_news(struct dispatch *dispatch, const struct request *request)
{
    struct prospect *prospect = prospect_of(dispatch, request);
    trust_note_news(&prospect->trust, request->news.target_waits);
    trust_note_news(&prospect->native_trust, request->news.target_leases);
    prospect->seems_in_mpi = request->news.target_waits || request->news.target_leases;
    prospect->has_lease |= request->news.target_leases;
}

static void settle(struct prospect *prospect, uint32_t end)
{
    if (offer_precedes(prospect->settled, end))
        prospect->settled = end;
}

static void unlist(struct prospect *prospect, const struct request *request)
{
    struct request **link = &prospect->first, *before = NULL;
    for (; *link != request; link = &before->next)
        before = *link;
    *link = request->next;
    if (prospect->last == request)
        prospect->last = before;
}

void dispatch_note_answer(struct dispatch *dispatch, struct request *request, int64_t last_look)
{
    struct prospect *prospect = prospect_of(dispatch, request);
    const struct header *header = &request->message.header;
    if (request->agent == AGENT_TARGET) {
        unlist(prospect, request);
        count_offer(dispatch, request, -1);
        settle(prospect, header->number + 1);
        trust_note_served(&prospect->trust);
        trust_note_news(&prospect->native_trust, true);
        if (prospect->first && prospect->recall == RECALL_NONE)
            prospect->since = progress_time();
    } else if (header->command == COMMAND_RECALL) {
        int64_t time = clamp(last_look - prospect->since, 0, MOST_PATIENCE);
        dispatch->ghost_time += (time - dispatch->ghost_time) / 4;
        prospect->recall = RECALL_ANSWERED;
        settle(prospect, header->recall.end);
        if (prospect->unclaimed != header->recall.end)
            trust_note_recall(&prospect->trust);
    } else if (header->command == COMMAND_WAKE) {
        prospect->is_being_woken = false;
    } else if (header->command == COMMAND_ASK) {
        prospect->is_being_asked = false;
    } else {
        count_at_ghost(dispatch, request, -1);
    }
    dispatch->has_changed |= dispatch->open != NULL;
}

bool dispatch_would_offer_instead(const struct dispatch *dispatch, const struct window *window,
                                  int rank)
{
    int process = window_process(window, rank);
    return dispatch->prospects[process].at_ghost > 0 &&
           dispatch_expects_target(dispatch, process) &&
           gains_by_offers(window, rank, job.processes[process].ghost);
}

bool dispatch_is_idle(const struct dispatch *dispatch, int process)
{
    const struct prospect *prospect = &dispatch->prospects[process];
    const struct dispatch_node *node = &dispatch->nodes[job.processes[process].node];
    return !prospect->first && !prospect->at_ghost && !node->at_ghost && !node->parked;
}

int64_t dispatch_patience(const struct dispatch *dispatch)
{
    return larger(dispatch->ghost_time, LEAST_PATIENCE);
}

int64_t dispatch_copy_time(int64_t bytes)
{
    return bytes / BYTES_PER_NANOSECOND;
}

static int64_t patience_for(const struct dispatch *dispatch, const struct request *offer)
{
    if (offer->window->is_in_fence && offer->bytes <= STAGED_CHUNK)
        return PATIENCE_IN_FENCE;
    return dispatch_patience(dispatch) + smaller(crossing_time(offer), MOST_PATIENCE) +
           dispatch_copy_time(offer->bytes) +
           trust_extra_patience(&prospect_of(dispatch, offer)->trust);
}

const struct request *dispatch_find_overdue(const struct dispatch *dispatch, int64_t now)
{
    for (const struct prospect *prospect = dispatch->open; prospect; prospect = prospect->next_open)
        if (prospect->recall == RECALL_NONE && prospect->settled != prospect->next_offer &&
            now - prospect->since > patience_for(dispatch, prospect->first))
            return prospect->first;
    return NULL;
}

void dispatch_load_recall(struct dispatch *dispatch, struct request *recall, int64_t now)
{
    struct prospect *prospect = prospect_of(dispatch, recall);
    prospect->recall = RECALL_ASKED;
    prospect->since = now;
    recall->message.header.recall.end = prospect->next_offer;
    recall->answer = (char *)&prospect->unclaimed;
    recall->answer_size = sizeof prospect->unclaimed;
}

static struct request **append(struct request **end, struct request *request)
{
    *end = request;
    request->next_ready = NULL;
    return &request->next_ready;
}

/* They follow the offers that the target has claimed. */
static struct request **hand_on_recalled(struct dispatch *dispatch, struct prospect *prospect,
                                         struct staging *staging, struct request **end)
{
    if (prospect->first &&
        offer_precedes(prospect->first->message.header.number, prospect->unclaimed))
        return end;
    for (struct request *request = prospect->first; request; request = request->next) {
        offer_withdraw(&dispatch->offers, staging, request);
        count_offer(dispatch, request, -1);
        assign(dispatch, request, AGENT_GHOST);
        end = append(end, request);
    }
    prospect->first = NULL;
    prospect->recall = RECALL_NONE;
    return end;
}

static void unpark(struct dispatch *dispatch, struct request **end)
{
    for (struct request **link = &dispatch->parked; *link;) {
        struct request *request = *link;
        struct dispatch_node *node = node_of(dispatch, request);
        enum agent agent = node->is_blocked ? AGENT_NONE : choose(dispatch, request);
        node->is_blocked = agent == AGENT_NONE;
        if (node->is_blocked) {
            link = &request->next;
            continue;
        }
        *link = request->next;
        node->parked--;
        dispatch->held--;
        assign(dispatch, request, agent);
        end = append(end, request);
    }
    for (const struct request *request = dispatch->parked; request; request = request->next)
        node_of(dispatch, request)->is_blocked = false;
}

struct request *dispatch_release(struct dispatch *dispatch, struct staging *staging)
{
    struct request *ready = NULL, **end = &ready;
    dispatch->has_changed = false;
    for (struct prospect **link = &dispatch->open; *link;) {
        struct prospect *prospect = *link;
        if (prospect->recall == RECALL_ANSWERED)
            end = hand_on_recalled(dispatch, prospect, staging, end);
        prospect->is_open = prospect->first || prospect->recall != RECALL_NONE;
        if (prospect->is_open)
            link = &prospect->next_open;
        else
            *link = prospect->next_open;
    }
    unpark(dispatch, end);
    assert(dispatch->open || !dispatch->parked);
    return ready;
}
