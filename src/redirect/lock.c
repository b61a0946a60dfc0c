#include "redirect/lock.h"

#include "job/doorbell.h"
#include "redirect/carry.h"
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
    struct lock_group *list;
    int count;
    struct lock_group only; /* in a window of one node */
};

static struct control *control_of(const struct window *window, int rank)
{
    return window_neighbour(window, rank)->region.control;
}

static void ask_ghost(struct window *window, struct lock_group *group, enum command command,
                      enum lock_mode mode)
{
    struct request *request = origin_take_request(window, group->ranks[0], command);
    request->message.header.lock.mode = mode;
    for (int i = 1; i < group->count; i++)
        message_add_lock(&request->message, window_process(window, group->ranks[i]),
                         window_control(window, group->ranks[i]));
    if (command == COMMAND_TRY) {
        request->answer = (char *)&group->taken;
        request->answer_size = sizeof group->taken;
    }
    request_launch(&window->origin->requests, request);
}

/* A queued lock keeps its credit. So that there are always some left for the unlocks that
 * it waits for, the threads beyond half as many only try, again and again. */
static bool acquire_by_ghost(struct window *window, int rank, enum lock_mode mode)
{
    bool queuing = window->origin->queued_locks < CONTROL_REQUESTS / 2;
    struct lock_group one = {&rank, 1, 0};
    window->origin->queued_locks += queuing;
    ask_ghost(window, &one, queuing ? COMMAND_LOCK : COMMAND_TRY, mode);
    origin_await(window, rank, COMPLETE_ANSWERED);
    window->origin->queued_locks -= queuing;
    return queuing || one.taken;
}

static bool enter(struct control *control, uint64_t *ticket, enum lock_mode mode,
                  int64_t *in_the_way_since)
{
    struct win_lock *lock = &control->win_lock;
    if (win_lock_is_turn_of(lock, *ticket, mode))
        return true;
    if (win_lock_give_way(lock, ticket, mode, in_the_way_since) && lock->remote_waiters > 0)
        doorbell_ring(job.processes[control->owner].ghost);
    return false;
}

void lock_acquire(struct window *window, int rank, enum lock_mode mode)
{
    if (!window_is_near(window, rank)) {
        WAIT_UNTIL(acquire_by_ghost(window, rank, mode), stuck_say, window->handle,
                   "a lock on rank %d", window_world_rank(window, rank));
        return;
    }
    struct control *control = control_of(window, rank);
    uint64_t ticket = win_lock_enqueue(&control->win_lock, mode);
    int64_t in_the_way_since = 0;
    WAIT_UNTIL(enter(control, &ticket, mode, &in_the_way_since), lock_holder_explain,
               window->handle, control, mode, NO_PROCESS);
    lock_holder_note(control, mode, job.self);
}

/* A ghost's answer sets `taken`. */
static void try_to_share(struct window *window, struct lock_group *group)
{
    group->taken = 0;
    if (!window_is_near(window, group->ranks[0])) {
        ask_ghost(window, group, COMMAND_TRY, MODE_SHARED);
        return;
    }
    while (group->taken < group->count &&
           win_lock_try(&control_of(window, group->ranks[group->taken])->win_lock, MODE_SHARED))
        group->taken++;
}

static void release(struct window *window, struct lock_group group, enum lock_mode mode)
{
    if (!window_is_near(window, group.ranks[0])) {
        ask_ghost(window, &group, COMMAND_UNLOCK, mode);
        return;
    }
    for (int i = 0; i < group.count; i++) {
        struct control *control = control_of(window, group.ranks[i]);
        lock_holder_forget(control, mode);
        if (win_lock_release(&control->win_lock, mode))
            doorbell_ring(job.processes[control->owner].ghost);
    }
}

void lock_release(struct window *window, int rank, enum lock_mode mode)
{
    release(window, (struct lock_group){.ranks = &rank, .count = 1}, mode);
    request_pay_rings(&window->origin->requests);
    origin_await(window, rank, COMPLETE_SENT);
}

bool lock_release_behind(struct window *window, int rank, enum lock_mode mode)
{
    if (window_is_near(window, rank) || !window->in_flight || window->hints.urgent)
        return false;
    struct origin *origin = window->origin;
    struct request_table *requests = &origin->requests;
    int process = window_process(window, rank);
    int ghost = balance_choose(request_balance(requests, process), process);
    enum ending ending = mode == MODE_SHARED ? ENDING_SHARED_LOCK : ENDING_EXCLUSIVE_LOCK;
    if (carry_is_possible(window) && batch_send_ending(&origin->batches, window, rank, ending))
        return true;
    origin_send_held(origin);
    /* A long get may still be leaving the window once it has been served. */
    if (origin->pending.count || origin->native.end || requests->multicasts ||
        credits_used(&requests->credits, ghost, LANE_BULK) ||
        !request_has_room(requests, ghost, LANE_SHORT, false))
        return false;
    struct request *request =
        request_take(requests, window, rank, ghost, LANE_SHORT, COMMAND_UNLOCK);
    request->message.header.lock.mode = mode;
    request->message.header.lock.follows = true;
    request_launch(requests, request);
    return true;
}

/* The ranks from `first` up to `end`. */
static void group_by_node(struct lock_groups *groups, const struct window *window, int first,
                          int end)
{
    *groups =
        (struct lock_groups){&groups->only, 1, {window->rank_map->near_ranks, end - first, 0}};
    if (rank_map_is_one_node(window->rank_map)) {
        groups->only.ranks += first;
        return;
    }
    size_t most = job.nodes + (end - first) / MESSAGE_LOCKS;
    groups->list =
        allocate_or_die(1, most * sizeof *groups->list + (job.nodes + end - first) * sizeof(int));
    groups->count = 0;
    int *next = (int *)(groups->list + most), *ranks = next + job.nodes;
    for (int rank = first; rank < end; rank++)
        next[job.processes[window_process(window, rank)].node]++;
    for (int node = 0, placed = 0; node < job.nodes; node++) {
        int population = next[node];
        for (int i = 0; i < population; i += MESSAGE_LOCKS)
            groups->list[groups->count++] =
                (struct lock_group){.ranks = ranks + placed + i,
                                    .count = (int32_t)smaller(population - i, MESSAGE_LOCKS)};
        next[node] = placed;
        placed += population;
    }
    for (int rank = first; rank < end; rank++)
        ranks[next[job.processes[window_process(window, rank)].node]++] = rank;
}

static void free_groups(struct lock_groups *groups)
{
    if (groups->list != &groups->only)
        free(groups->list);
}

/* Asks for the ranks from `first` up to `end` at once, and returns the lowest that is not free, or
 * `end`. It keeps none above that one, whose holder may be waiting for them. */
static int share_range(struct window *window, int first, int end)
{
    struct lock_groups groups;
    group_by_node(&groups, window, first, end);
    struct lock_group *last = groups.list + groups.count;
    for (struct lock_group *group = groups.list; group < last; group++)
        try_to_share(window, group);
    origin_await(window, EVERY_RANK, COMPLETE_ANSWERED);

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
                    MODE_SHARED);
    }
    free_groups(&groups);
    return refused;
}

/* After a wait it asks for about twice as many as it last got, so that even with a writer on every
 * rank the work is in proportion to the ranks. */
void lock_acquire_all(struct window *window)
{
    for (int first = 0, end = window->size; first < window->size;) {
        int next = share_range(window, first, end);
        if (next < end)
            lock_acquire(window, next++, MODE_SHARED);
        end = (int)smaller(next + 2 * (int64_t)(next - first), window->size);
        first = next;
    }
}

void lock_release_all(struct window *window)
{
    struct lock_groups groups;
    group_by_node(&groups, window, 0, window->size);
    for (int i = 0; i < groups.count; i++)
        release(window, groups.list[i], MODE_SHARED);
    free_groups(&groups);
    request_pay_rings(&window->origin->requests);
    origin_await(window, EVERY_RANK, COMPLETE_SENT);
}
