#include "redirect/flight.h"

#include "node/doorbell.h"
#include "node/log.h"
#include "node/trace.h"
#include "win/staging.h"

enum { MOST_STAGED = 32, CALLS_PER_POKE = 16 };
enum { SENDING_MESSAGE, SENDING_PAYLOAD, RECEIVING_ANSWER, LEGS };

/* A ring can be lost, or come before the message. So while no answer comes we ring again, at
 * growing intervals. */
#define FIRST_RING (80 * MICROSECOND)
#define SLOWEST_RING (2 * MILLISECOND)

static struct flight *flights; /* those without a window are free */
static MPI_Request requests[FLIGHTS][LEGS];
static int flying;
static int first_free; /* no earlier flight is free */
static int end;        /* no flight from here on is in use */
static bool rings_owed;
static uint64_t next_sequence;
static int64_t next_ring, ring_interval;
static int64_t last_look; /* any answer that we find has come since then */

static void pause_or_advance(struct wait *wait)
{
    if (flight_advance())
        *wait = (struct wait){0};
    else
        wait_pause_guarded(wait);
}

static bool is_full(void)
{
    return flying == FLIGHTS || staging_in_use() >= MOST_STAGED;
}

struct flight *flight_prepare(struct window *window, int rank, enum command command)
{
    if (!flights)
        flights = allocate_or_die(FLIGHTS, sizeof *flights);
    int64_t start = is_full() ? clock_now() : 0;
    for (struct wait wait = {0}; is_full();)
        pause_or_advance(&wait);
    /* The calls that send other commands count as waiting from start to end. */
    if (start && command == COMMAND_OPERATE)
        tally_wait(window->tally, clock_now() - start);
    while (flights[first_free].window)
        first_free++;

    struct flight *flight = &flights[first_free];
    const struct target *target = &window->targets[rank];
    flight->window = window;
    flight->rank = rank;
    flight->completion = NULL;
    flight->refused = NULL;
    flight->payload = flight->answer = NULL;
    flight->payload_staged = flight->answer_staged = false;
    flight->ghost = job.processes[target->process].ghost;
    flight->message.header = (struct header){
        .command = command,
        .tag = TAG_FIRST_ANSWER + first_free,
        .process = target->process,
        .control = target->part.control,
    };
    return flight;
}

static void restart_ringing(int64_t now)
{
    ring_interval = FIRST_RING;
    next_ring = now + ring_interval;
}

void flight_launch(struct flight *flight)
{
    struct header *header = &flight->message.header;
    int64_t start = trace_now();
    /* An arrow with no start would be an error in the trace. */
    if (start && timeline.count < timeline.capacity)
        header->arrow = (int64_t)job.self << 32 | (uint32_t)(next_sequence + 1);
    int index = (int)(flight - flights);
    MPI_Request *legs = requests[index];
    static char refusals[FLIGHTS];
    PMPI_Isend(&flight->message, message_size(&flight->message), MPI_BYTE, flight->ghost,
               TAG_MESSAGE, job.everyone, &legs[SENDING_MESSAGE]);
    legs[SENDING_PAYLOAD] = MPI_REQUEST_NULL;
    if (flight->payload)
        PMPI_Isend(flight->payload, (int)header->bytes, MPI_BYTE, flight->ghost, header->tag,
                   job.everyone, &legs[SENDING_PAYLOAD]);
    PMPI_Irecv(flight->answer ? flight->answer : &refusals[index],
               flight->answer ? (int)header->bytes : 1, MPI_BYTE, flight->ghost, header->tag,
               job.everyone, &legs[RECEIVING_ANSWER]);
    int64_t now = clock_now();
    flight->unannounced = !doorbell_announce(flight->ghost, now);
    /* A ghost that is woken on our own core does its work before the ring returns. */
    if (job.wants_report && header->command == COMMAND_OPERATE)
        tally_wait(flight->window->tally, clock_now() - now);
    rings_owed |= flight->unannounced;
    restart_ringing(now);
    if (!flying)
        last_look = now;

    if (start)
        trace_record((struct event){
            .name = "request", .start = start, .arrow = header->arrow, .kind = EVENT_REQUEST});
    flight->sequence = next_sequence++;
    flight->holds_buffers = flight->answer || (flight->payload && !flight->payload_staged);
    if (flight->holds_buffers && flight->completion)
        completion_extend(flight->completion);
    flight->window->in_flight++;
    flying++;
    end = (int)larger(end, index + 1);
}

static void note_refusal(struct flight *flight)
{
    struct target *target = &flight->window->targets[flight->rank];
    if (flight->refused) {
        *flight->refused = true;
    } else if (!target->refused) {
        target->refused = true;
        flight->window->refusals++;
    }
}

static void take_answer(struct flight *flight, const MPI_Status *status)
{
    int length, expected = flight->answer ? (int)flight->message.header.bytes : 0;
    PMPI_Get_count(status, MPI_BYTE, &length);
    if (length == expected && flight->answer_staged)
        cursor_unpack(&flight->result, flight->answer, length);
    else if (length != expected)
        note_refusal(flight);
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
    if (flight->holds_buffers && (answered || !flight->answer)) {
        flight->holds_buffers = false;
        if (flight->completion)
            completion_reduce(flight->completion);
    }
    if (!answered || legs[SENDING_MESSAGE] != MPI_REQUEST_NULL)
        return;
    if (flight->payload_staged)
        staging_give(flight->payload);
    flight->window->in_flight--;
    flight->window = NULL;
    flying--;
    first_free = (int)smaller(first_free, index);
    while (end > 0 && !flights[end - 1].window)
        end--;
}

static void ring(bool only_if_owed)
{
    for (int i = 0, rung = NO_PROCESS; i < end; i++) {
        struct flight *flight = &flights[i];
        if (flight->window && flight->ghost != rung && (flight->unannounced || !only_if_owed))
            doorbell_ring(rung = flight->ghost);
        flight->unannounced = false;
    }
    rings_owed = false;
}

static void ring_again(int64_t now)
{
    ring(false);
    ring_interval = smaller(2 * ring_interval, SLOWEST_RING);
    next_ring = now + ring_interval;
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
    for (int i = 0; i < count; i++) {
        if (indices[i] % LEGS == RECEIVING_ANSWER) {
            struct flight *flight = &flights[indices[i] / LEGS];
            take_answer(flight, &statuses[i]);
            doorbell_heard_from(flight->ghost, last_look);
        }
    }
    for (int i = 0; i < count; i++)
        settle(indices[i] / LEGS);
    last_look = now;
    if (now >= next_ring && flying)
        ring_again(now);
    else if (count > 0)
        restart_ringing(now);
    else if (rings_owed)
        ring(true);
    return count > 0;
}

void flight_poke(void)
{
    static unsigned calls;
    if (++calls % CALLS_PER_POKE == 0)
        flight_advance();
}

static bool has_landed(int index, enum landing landing)
{
    if (landing == LANDING_SENT)
        return requests[index][SENDING_MESSAGE] == MPI_REQUEST_NULL;
    if (landing == LANDING_REMOTE)
        return flights[index].message.header.command != COMMAND_OPERATE;
    return landing == LANDING_LOCAL && !flights[index].holds_buffers;
}

void flight_await(struct window *window, int rank, enum landing landing)
{
    uint64_t before = next_sequence;
    struct wait wait = {0};
    for (int i = 0; i < end && window->in_flight; i++) {
        const struct flight *flight = &flights[i];
        while (flight->window == window && (rank == EVERY_RANK || flight->rank == rank) &&
               flight->sequence < before && !has_landed(i, landing))
            pause_or_advance(&wait);
    }
}

void flight_await_all(void)
{
    for (struct wait wait = {0}; flying;)
        pause_or_advance(&wait);
}
