#include "redirect/origin.h"

enum { CALLS_PER_POKE = 16, BYTES_PER_NANOSECOND = 10 };

#define SHORTEST_SLEEP (25 * MICROSECOND)

static bool take_answers(void)
{
    bool answered = flight_advance();
    if (answered && convoys_waiting)
        convoy_advance();
    return answered;
}

bool progress_advance(void)
{
    batch_end_burst();
    batch_send_all();
    flight_pay_rings();
    return take_answers();
}

/* When nodes share a crowded machine, the ghost may need our very core to take a long payload, and
 * a yield does not reach it. So we sleep, at first for about as long as its copy must take. */
static bool make_way(struct wait *wait)
{
    int64_t payload = job.crowded && job.one_machine ? flight_payload_bytes() : 0;
    if (payload < STAGED_CHUNK)
        return false;
    int64_t copying = wait->since ? 0 : smaller(payload, UNSTAGED_CHUNK) / BYTES_PER_NANOSECOND;
    if (!wait->since)
        wait->since = clock_now();
    wait_sleep_guarded(larger(copying, SHORTEST_SLEEP));
    return true;
}

void progress_pause(struct wait *wait)
{
    batch_send_all();
    if (take_answers())
        wait->since = 0;
    else if (!make_way(wait))
        wait_pause_guarded(wait);
}

static void blame(const struct wait *wait, const struct flight *flight)
{
    if (!flight)
        return;
    const struct header *header = &flight->message.header;
    const struct process *ghost = &job.processes[flight->ghost];
    int rank = window_world_rank(flight->window, flight->rank);
    if (header->command == COMMAND_LOCK)
        stuck_say(wait, flight->window->handle, "%s lock on rank %d, from its ghost (pid %d)",
                  header->skip == ENTRANT_WRITER ? "an exclusive" : "a shared", rank, ghost->pid);
    else
        stuck_say(wait, flight->window->handle, "the ghost of rank %d (pid %d) to answer %s", rank,
                  ghost->pid, flight->lane == LANE_CONTROL ? "a synchronisation" : "an operation");
}

void progress_explain(const struct wait *wait)
{
    blame(wait, flight_oldest());
}

void progress_pause_for_ghosts(struct wait *wait)
{
    if (stuck_is_due(wait))
        progress_explain(wait);
    progress_pause(wait);
}

void progress_poke(void)
{
    static unsigned calls;
    if (++calls % CALLS_PER_POKE != 0)
        return;
    batch_send_if_stale();
    take_answers();
}

void progress_nudge(void)
{
    batch_end_burst();
    if (batches_held) {
        batch_send_all();
        flight_pay_rings();
    }
    progress_poke();
}

void progress_await(struct window *window, int rank, enum landing landing)
{
    struct goal goal = {window, rank, landing, flight_next_sequence()};
    for (struct wait wait = {0};
         window->in_flight && (flight_falls_short(&goal) || convoy_falls_short(&goal));) {
        if (stuck_is_due(&wait))
            blame(&wait, flight_falls_short(&goal) ? flight_falls_short(&goal) : flight_oldest());
        progress_pause(&wait);
    }
}

struct flight *progress_take_flight(struct window *window, int rank, enum command command)
{
    int ghost = job.processes[window_process(window, rank)].ghost;
    for (struct wait wait = {0}; !link_has_room(ghost, LANE_CONTROL, false);)
        progress_pause_for_ghosts(&wait);
    return flight_take(window, rank, ghost, LANE_CONTROL, command);
}

void progress_finish(struct window *window)
{
    for (struct wait wait = {0}; window->in_flight;)
        progress_pause_for_ghosts(&wait);
}
