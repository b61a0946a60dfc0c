#include "redirect/lock.h"

#include "job/doorbell.h"
#include "redirect/origin.h"
#include "target/lock_holder.h"
#include "util/log.h"

#include <stdlib.h>

/* Ranks of one node, ascending, that one message can name. */
struct lock_group {
    const int *ranks;
    int32_t count;
    int32_t taken; /* by the last try, from the first on */
};

struct lock_groups {
    int *ranks;
    struct lock_group *list;
    int count;
};

static struct control *control_of(const struct window *window, int rank)
{
    return window_neighbour(window, rank)->region.control;
}

static void ask_ghost(struct window *window, struct lock_group *group, enum command command,
                      enum entrant entrant)
{
    struct flight *flight = progress_take_flight(window, group->ranks[0], command);
    flight->message.header.skip = entrant;
    for (int i = 1; i < group->count; i++)
        message_add_lock(&flight->message, window_process(window, group->ranks[i]),
                         window_control(window, group->ranks[i]));
    if (command == COMMAND_TRY) {
        flight->answer = (char *)&group->taken;
        flight->message.header.bytes = sizeof group->taken;
    }
    flight_launch(flight);
}

/* A queued request keeps its flight. So that there are always flights left for the unlocks that it
 * waits for, the threads beyond half as many only try, again and again. */
static void acquire_by_ghost(struct window *window, int rank, enum entrant entrant)
{
    static int queued;
    for (struct wait wait = {0};; wait_pause_guarded(&wait)) {
        bool queuing = queued < CONTROL_FLIGHTS / 2;
        struct lock_group one = {&rank, 1, 0};
        queued += queuing;
        ask_ghost(window, &one, queuing ? COMMAND_LOCK : COMMAND_TRY, entrant);
        progress_await(window, rank, LANDING_ANSWERED);
        queued -= queuing;
        if (queuing || one.taken)
            return;
        STUCK_EXPLAIN(&wait, window->handle, "a lock on rank %d", window_world_rank(window, rank));
    }
}

void lock_acquire(struct window *window, int rank, enum entrant entrant)
{
    if (!window_is_near(window, rank)) {
        acquire_by_ghost(window, rank, entrant);
        return;
    }
    struct control *control = control_of(window, rank);
    struct turnstile *turnstile = &control->turnstile;
    uint64_t ticket = turnstile_arrive(turnstile, entrant);
    int64_t in_the_way_since = 0;
    for (struct wait wait = {0}; !turnstile_is_turn_of(turnstile, ticket, entrant);) {
        if (turnstile_give_way(turnstile, &ticket, entrant, &in_the_way_since) &&
            turnstile->remote_waiters > 0)
            doorbell_ring(job.processes[window_process(window, rank)].ghost);
        if (stuck_is_due(&wait))
            keeper_explain(&wait, window->handle, control, entrant, NO_PROCESS);
        progress_advance();
        wait_pause_guarded(&wait);
    }
    keeper_note(control, entrant, job.self);
}

/* A ghost's answer sets `taken`. */
static void try_to_share(struct window *window, struct lock_group *group)
{
    group->taken = 0;
    if (!window_is_near(window, group->ranks[0])) {
        ask_ghost(window, group, COMMAND_TRY, ENTRANT_READER);
        return;
    }
    while (
        group->taken < group->count &&
        turnstile_try(&control_of(window, group->ranks[group->taken])->turnstile, ENTRANT_READER))
        group->taken++;
}

static void release(struct window *window, struct lock_group group, enum entrant entrant)
{
    if (!window_is_near(window, group.ranks[0])) {
        ask_ghost(window, &group, COMMAND_UNLOCK, entrant);
        return;
    }
    for (int i = 0; i < group.count; i++) {
        struct control *control = control_of(window, group.ranks[i]);
        keeper_forget(control, entrant);
        if (turnstile_depart(&control->turnstile, entrant))
            doorbell_ring(job.processes[control->owner].ghost);
    }
}

void lock_release(struct window *window, int rank, enum entrant entrant)
{
    release(window, (struct lock_group){.ranks = &rank, .count = 1}, entrant);
    flight_pay_rings();
    progress_await(window, rank, LANDING_SENT);
}

/* The ranks from `first` up to `end`. */
static struct lock_groups group_by_node(const struct window *window, int first, int end)
{
    struct lock_groups groups = {
        .ranks = resize_or_die(NULL, end - first, sizeof *groups.ranks),
        .list = resize_or_die(NULL, job.nodes + (end - first) / MESSAGE_LOCKS, sizeof *groups.list),
    };
    int *next = allocate_or_die(job.nodes, sizeof *next);
    for (int rank = first; rank < end; rank++)
        next[job.processes[window_process(window, rank)].node]++;
    for (int node = 0, placed = 0; node < job.nodes; node++) {
        int population = next[node];
        for (int i = 0; i < population; i += MESSAGE_LOCKS)
            groups.list[groups.count++] =
                (struct lock_group){.ranks = groups.ranks + placed + i,
                                    .count = (int32_t)smaller(population - i, MESSAGE_LOCKS)};
        next[node] = placed;
        placed += population;
    }
    for (int rank = first; rank < end; rank++)
        groups.ranks[next[job.processes[window_process(window, rank)].node]++] = rank;
    free(next);
    return groups;
}

static void free_groups(struct lock_groups groups)
{
    free(groups.list);
    free(groups.ranks);
}

/* Asks for the ranks from `first` up to `end` at once, and returns the lowest that is not free, or
 * `end`. It keeps none above that one, whose holder may be waiting for them. */
static int share_range(struct window *window, int first, int end)
{
    struct lock_groups groups = group_by_node(window, first, end);
    struct lock_group *last = groups.list + groups.count;
    for (struct lock_group *group = groups.list; group < last; group++)
        try_to_share(window, group);
    progress_await(window, EVERY_RANK, LANDING_ANSWERED);

    int refused = end;
    for (const struct lock_group *group = groups.list; group < last; group++)
        if (group->taken < group->count)
            refused = (int)smaller(refused, group->ranks[group->taken]);
    for (const struct lock_group *group = groups.list; group < last; group++) {
        int kept = group->taken;
        while (kept > 0 && group->ranks[kept - 1] > refused)
            kept--;
        if (kept < group->taken)
            release(window,
                    (struct lock_group){.ranks = group->ranks + kept, .count = group->taken - kept},
                    ENTRANT_READER);
    }
    free_groups(groups);
    return refused;
}

/* After a wait it asks for about twice as many as it last got, so that even with a writer on every
 * rank the work is in proportion to the ranks. */
void lock_acquire_all(struct window *window)
{
    for (int first = 0, end = window->size; first < window->size;) {
        int next = share_range(window, first, end);
        if (next < end)
            lock_acquire(window, next++, ENTRANT_READER);
        end = (int)smaller(next + 2 * (int64_t)(next - first), window->size);
        first = next;
    }
}

void lock_release_all(struct window *window)
{
    struct lock_groups groups = group_by_node(window, 0, window->size);
    for (int i = 0; i < groups.count; i++)
        release(window, groups.list[i], ENTRANT_READER);
    free_groups(groups);
    flight_pay_rings();
    progress_await(window, EVERY_RANK, LANDING_SENT);
}
