#include "redirect/request.h"

#include "job/doorbell.h"
#include "stats/trace.h"
#include "util/log.h"
#include "wire/staging.h"

enum { SENDING_MESSAGE, SENDING_PAYLOAD, RECEIVING_ANSWER, RECEIVING_LOAD, LEGS };

/* A ring can be lost, or come before the message. So while no answer comes we ring again, at
 * growing intervals. */
#define FIRST_RING (80 * MICROSECOND)
#define SLOWEST_RING (2 * MILLISECOND)

static struct flight *flights; /* those without a window are free */
static MPI_Request requests[FLIGHTS][LEGS];
static int flying, multicasts;
static int first_free; /* no earlier flight is free */
static int end;        /* no flight from here on is in use */
static bool rings_owed, putting_off_rings;
static uint64_t next_sequence;
static int64_t next_ring, ring_interval;
static int64_t last_look; /* any answer that we find has come since then */

uint64_t flight_next_sequence(void)
{
    return next_sequence++;
}

struct flight *flight_take(struct window *window, int rank, int ghost, enum lane lane,
                           enum command command)
{
    if (!flights)
        flights = allocate_or_die(FLIGHTS, sizeof *flights);
    while (flights[first_free].window)
        first_free++;
    for (int leg = 0; leg < LEGS; leg++)
        requests[first_free][leg] = MPI_REQUEST_NULL;
    end = (int)larger(end, first_free + 1);
    link_count(ghost, lane, 1);
    window->in_flight++;

    struct flight *flight = &flights[first_free];
    flight->window = window;
    flight->rank = rank;
    flight->completion = NULL;
    flight->manifest = NULL;
    flight->payload = flight->answer = NULL;
    flight->for_several = flight->payload_staged = flight->answer_staged = false;
    flight->is_launched = flight->unannounced = flight->holds_buffers = false;
    flight->sequence = flight_next_sequence();
    flight->ghost = ghost;
    flight->lane = lane;
    flight->message.header = (struct header){
        .command = command,
        .urgent = window->hints.urgent,
        .counter = NO_COUNTER,
        .tag = TAG_FIRST_ANSWER + 2 * first_free,
        .process = window_process(window, rank),
        .control = window_control(window, rank),
    };
    return flight;
}

static void restart_ringing(int64_t now)
{
    ring_interval = FIRST_RING;
    next_ring = now + ring_interval;
}

static void take_off(struct flight *flight)
{
    flight->is_launched = true;
    int64_t now = clock_now();
    flight->unannounced = putting_off_rings || !doorbell_announce(flight->ghost, now);
    /* A ghost that is woken on our own core does its work before the ring returns. The calls that
     * send other commands count as waiting from start to end. */
    if (job.wants_report && flight->lane != LANE_CONTROL)
        tally_wait(flight->window->tally, clock_now() - now);
    rings_owed |= flight->unannounced;
    restart_ringing(now);
    if (!flying++)
        last_look = now;
    if (flight->holds_buffers && flight->completion)
        completion_extend(flight->completion);
}

static void post(struct flight *flight, MPI_Request *legs)
{
    const struct header *header = &flight->message.header;
    PMPI_Isend(&flight->message, message_size(&flight->message), MPI_BYTE, flight->ghost,
               TAG_MESSAGE, job.everyone, &legs[SENDING_MESSAGE]);
    if (flight->payload)
        PMPI_Isend(flight->payload, (int)header->bytes, MPI_BYTE, flight->ghost, header->tag,
                   job.everyone, &legs[SENDING_PAYLOAD]);
    char *answer = flight->answer ? flight->answer : (char *)&flight->culprit;
    int room = flight->answer ? (int)header->bytes : 1;
    if (flight->manifest) {
        answer = flight->manifest->answer;
        room = (int)header->bytes + flight->manifest->count;
    }
    PMPI_Irecv(answer, room, MPI_BYTE, flight->ghost, header->tag, job.everyone,
               &legs[RECEIVING_ANSWER]);
    if (header->asks_load)
        PMPI_Irecv(&flight->load, 1, MPI_BYTE, flight->ghost, header->tag + 1, job.everyone,
                   &legs[RECEIVING_LOAD]);
}

void flight_launch(struct flight *flight)
{
    struct header *header = &flight->message.header;
    int64_t start = trace_now();
    tally.messages++;
    multicasts += header->others > 0;
    /* An arrow with no start would be an error in the trace. */
    if (start && timeline.count < timeline.capacity)
        header->arrow = (int64_t)job.self << 32 | (uint32_t)tally.messages;
    header->asks_load = flight->lane != LANE_CONTROL && link_wants_load(flight->ghost);
    flight->holds_buffers |= flight->answer || (flight->payload && !flight->payload_staged);
    message_number(header, flight->ghost);
    post(flight, requests[flight - flights]);
    take_off(flight);
    if (start)
        trace_record((struct event){
            .name = "request", .start = start, .arrow = header->arrow, .kind = EVENT_REQUEST});
}

static int refused_rank(struct flight *flight)
{
    if (!flight->message.header.others || flight->culprit == 0)
        return flight->rank;
    int rank = 0, process = message_others(&flight->message)[flight->culprit - 1].process;
    while (window_process(flight->window, rank) != process)
        rank++;
    return rank;
}

static void take_answer(struct flight *flight, const MPI_Status *status)
{
    int length, expected = flight->answer ? (int)flight->message.header.bytes : 0;
    PMPI_Get_count(status, MPI_BYTE, &length);
    doorbell_heard_from(flight->ghost, last_look);
    if (flight->manifest)
        manifest_deliver(flight->manifest, flight->window, flight->message.header.bytes, length);
    else if (length == expected && flight->answer_staged)
        cursor_unpack(&flight->result, flight->answer, length);
    else if (length != expected)
        window_note_refusal(flight->window, refused_rank(flight));
    if (flight->answer_staged) {
        layout_release(&flight->result_layout);
        staging_give(flight->answer);
    }
}

/* Acts on whichever of the flight's legs are over. */
static void settle(int index)
{
    struct flight *flight = &flights[index];
    const MPI_Request *legs = requests[index];
    bool answered = legs[RECEIVING_ANSWER] == MPI_REQUEST_NULL;
    if (!flight->window || legs[SENDING_PAYLOAD] != MPI_REQUEST_NULL)
        return;
    if (flight->holds_buffers && (answered || (flight->payload && !flight->answer))) {
        flight->holds_buffers = false;
        if (flight->completion)
            completion_reduce(flight->completion);
    }
    if (!answered || legs[SENDING_MESSAGE] != MPI_REQUEST_NULL ||
        legs[RECEIVING_LOAD] != MPI_REQUEST_NULL)
        return;
    if (flight->message.header.asks_load)
        link_note_load(flight->ghost, flight->load);
    if (flight->payload_staged)
        staging_give(flight->payload);
    link_count(flight->ghost, flight->lane, -1);
    flight->window->in_flight--;
    flight->window = NULL;
    flying--;
    multicasts -= flight->message.header.others > 0;
    first_free = (int)smaller(first_free, index);
    while (end > 0 && !flights[end - 1].window)
        end--;
}

static void ring(bool only_if_owed)
{
    for (int i = 0, rung = NO_PROCESS; i < end; i++) {
        struct flight *flight = &flights[i];
        if (flight->window && flight->is_launched && flight->ghost != rung &&
            (flight->unannounced || !only_if_owed))
            (only_if_owed ? doorbell_wake : doorbell_ring)(rung = flight->ghost);
        flight->unannounced = false;
    }
    rings_owed = false;
}

void flight_put_off_rings(bool putting_off)
{
    putting_off_rings = putting_off;
}

void flight_pay_rings(void)
{
    if (rings_owed)
        ring(true);
}

static void ring_again(int64_t now)
{
    ring(false);
    ring_interval = smaller(2 * ring_interval, SLOWEST_RING);
    next_ring = now + ring_interval;
}

static bool frees_ghost_buffer(const struct flight *flight)
{
    const struct header *header = &flight->message.header;
    return flight->answer && header->bytes > MESSAGE_SIZE &&
           link_flying(flight->ghost, flight->lane) > CHUNKS_STARTED &&
           (header->action.atomic || header->dimensions || header->blocks);
}

bool flight_advance(void)
{
    static int indices[FLIGHTS * LEGS];
    static MPI_Status statuses[FLIGHTS * LEGS];
    if (!flying) {
        wait_drive_host();
        return false;
    }
    int count;
    PMPI_Testsome(end * LEGS, &requests[0][0], &count, indices, statuses);
    int64_t now = clock_now();
    const struct flight *relieved = NULL;
    for (int i = 0; i < count; i++) {
        struct flight *flight = &flights[indices[i] / LEGS];
        if (indices[i] % LEGS == RECEIVING_ANSWER)
            take_answer(flight, &statuses[i]);
        if (indices[i] % LEGS == RECEIVING_ANSWER && frees_ghost_buffer(flight))
            relieved = flight;
    }
    for (int i = 0; i < count; i++)
        settle(indices[i] / LEGS);
    /* It sleeps while we take its answers, and would not know that it can go on. */
    if (relieved && link_flying(relieved->ghost, relieved->lane) > 0)
        doorbell_announce(relieved->ghost, now);
    last_look = now;
    if (now >= next_ring && flying)
        ring_again(now);
    else if (count > 0)
        restart_ringing(now);
    else
        flight_pay_rings();
    return count > 0;
}

int64_t flight_payload_bytes(void)
{
    int64_t bytes = 0;
    for (int i = 0; i < end; i++)
        if (flights[i].window && requests[i][SENDING_PAYLOAD] != MPI_REQUEST_NULL)
            bytes += flights[i].message.header.bytes;
    return bytes;
}

static bool has_landed(const struct flight *flight, enum landing landing)
{
    const MPI_Request *legs = requests[flight - flights];
    bool sent = flight->is_launched && legs[SENDING_MESSAGE] == MPI_REQUEST_NULL;
    switch (landing) {
    case LANDING_SENT:
        return sent || flight->lane != LANE_CONTROL;
    case LANDING_LEFT:
        return !flight->message.header.counted ||
               (sent && legs[SENDING_PAYLOAD] == MPI_REQUEST_NULL);
    case LANDING_LOCAL:
        return !flight->holds_buffers;
    case LANDING_REMOTE:
        return flight->lane == LANE_CONTROL;
    default:
        return false;
    }
}

static bool may_reach(const struct flight *flight, int rank)
{
    return rank == EVERY_RANK || rank == flight->rank ||
           (flight->for_several &&
            job_on_one_node(flight->ghost, window_process(flight->window, rank)));
}

const struct flight *flight_falls_short(const struct goal *goal)
{
    for (int i = 0; i < end; i++) {
        const struct flight *flight = &flights[i];
        if (flight->window == goal->window && flight->sequence < goal->before &&
            may_reach(flight, goal->rank) && !has_landed(flight, goal->landing))
            return flight;
    }
    return NULL;
}

const struct flight *flight_oldest(void)
{
    const struct flight *oldest[2] = {NULL, NULL};
    for (int i = 0; i < end; i++) {
        const struct flight **of_kind = &oldest[flights[i].lane == LANE_CONTROL];
        if (flights[i].window && (!*of_kind || flights[i].sequence < (*of_kind)->sequence))
            *of_kind = &flights[i];
    }
    return oldest[0] ? oldest[0] : oldest[1];
}

bool flight_precedes_elsewhere(const struct window *window, int ghost, bool is_multicast)
{
    for (int i = 0; (is_multicast || multicasts > 0) && i < end; i++) {
        const struct flight *flight = &flights[i];
        if (flight->window && flight->lane != LANE_CONTROL &&
            (is_multicast || flight->message.header.others) && flight->ghost != ghost &&
            job_on_one_node(flight->ghost, ghost) &&
            (flight->window == window || windows_may_overlap(flight->window, window)))
            return true;
    }
    return false;
}
