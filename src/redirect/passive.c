/* Locks and flushes. */
#include "node/doorbell.h"
#include "node/log.h"
#include "node/settings.h"
#include "redirect/epoch.h"
#include "win/keeper.h"

#include <stdlib.h>

static struct turnstile *turnstile_of(const struct window *window, int rank)
{
    return &window_neighbour(window, rank)->region.control->turnstile;
}

/* `refused` may be NULL. */
static void ask_ghost(struct window *window, int rank, enum command command, enum entrant entrant,
                      bool *refused)
{
    struct flight *flight = progress_take_flight(window, rank, command);
    flight->message.header.skip = entrant;
    flight->refused = refused;
    flight_launch(flight);
}

/* A queued request keeps its flight. So that there are always flights left for the unlocks that it
 * waits for, the threads beyond half as many only try, again and again. */
static void acquire_by_ghost(struct window *window, int rank, enum entrant entrant)
{
    static int queued;
    for (struct wait wait = {0};; wait_pause_guarded(&wait)) {
        bool queuing = queued < CONTROL_FLIGHTS / 2, refused = false;
        queued += queuing;
        ask_ghost(window, rank, queuing ? COMMAND_LOCK : COMMAND_TRY, entrant, &refused);
        progress_await(window, rank, LANDING_ANSWERED);
        queued -= queuing;
        if (!refused)
            return;
        STUCK_EXPLAIN(&wait, window->handle, "a lock on rank %d", window_world_rank(window, rank));
    }
}

static void acquire(struct window *window, int rank, enum entrant entrant)
{
    if (!window_is_near(window, rank)) {
        acquire_by_ghost(window, rank, entrant);
        return;
    }
    struct control *control = window_neighbour(window, rank)->region.control;
    struct turnstile *turnstile = &control->turnstile;
    uint64_t ticket = turnstile_arrive(turnstile, entrant);
    int64_t in_the_way_since = 0;
    for (struct wait wait = {0}; !turnstile_enter(turnstile, ticket, entrant);) {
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

/* Nothing depends on when a remote lock is released, so the caller waits only until the message
 * has left. */
static void release(struct window *window, int rank, enum entrant entrant)
{
    if (!window_is_near(window, rank))
        ask_ghost(window, rank, COMMAND_UNLOCK, entrant, NULL);
    else if (turnstile_depart(turnstile_of(window, rank), entrant))
        doorbell_ring(job.processes[window_process(window, rank)].ghost);
}

static int open_if_near(struct window *window, int rank)
{
    return window_is_near(window, rank) ? window_open(window, rank) : MPI_SUCCESS;
}

static int check_lock(struct window *window, int type, int rank, int assertions)
{
    if (type != MPI_LOCK_SHARED && type != MPI_LOCK_EXCLUSIVE)
        return FAIL(MPI_ERR_LOCKTYPE, "%d is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE", type);
    int error = epoch_check_assertions(assertions, MPI_MODE_NOCHECK);
    if (error || rank == MPI_PROC_NULL)
        return error;
    error = window_check_rank(window, rank);
    if (error)
        return error;
    if (window->targets[rank].hold)
        return FAIL(MPI_ERR_RMA_SYNC, "this rank has already locked rank %d", rank);
    error = window->holds ? MPI_SUCCESS : epoch_check_no_access(window);
    return error ? error : open_if_near(window, rank);
}

int epoch_lock(struct window *window, int type, int rank, int assertions)
{
    int error = check_lock(window, type, rank, assertions);
    if (error || rank == MPI_PROC_NULL)
        return error;
    struct target *target = &window->targets[rank];
    window->fenced = false;
    window->holds++;
    if (assertions & MPI_MODE_NOCHECK) {
        atomic_thread_fence(memory_order_seq_cst);
        target->hold = HOLD_UNCHECKED;
        return MPI_SUCCESS;
    }
    target->hold = HOLD_PENDING;
    acquire(window, rank, type == MPI_LOCK_EXCLUSIVE ? ENTRANT_WRITER : ENTRANT_READER);
    target->hold = type == MPI_LOCK_EXCLUSIVE ? HOLD_EXCLUSIVE : HOLD_SHARED;
    return MPI_SUCCESS;
}

int epoch_unlock(struct window *window, int rank)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    int error = window_check_rank(window, rank);
    if (error)
        return error;
    struct target *target = &window->targets[rank];
    enum hold hold = target->hold;
    if (hold <= HOLD_PENDING)
        return FAIL(MPI_ERR_RMA_SYNC, "this rank holds no MPI_Win_lock on rank %d", rank);
    target->hold = HOLD_PENDING;
    error = epoch_settle(window, rank, LANDING_REMOTE);
    if (hold != HOLD_UNCHECKED) {
        release(window, rank, hold == HOLD_EXCLUSIVE ? ENTRANT_WRITER : ENTRANT_READER);
        flight_pay_rings();
        progress_await(window, rank, LANDING_SENT);
    }
    target->hold = HOLD_NONE;
    window->holds--;
    return error;
}

/* Asks all targets at once. If one is taken we must not hold later ones while we wait for it: its
 * holder may be waiting for them. So from there on we go in order of rank. */
static void acquire_all(struct window *window)
{
    bool *refused = allocate_or_die(window->size, sizeof *refused);
    for (int rank = 0; rank < window->size; rank++) {
        if (window_is_near(window, rank))
            refused[rank] = !turnstile_try(turnstile_of(window, rank), ENTRANT_READER);
        else
            ask_ghost(window, rank, COMMAND_TRY, ENTRANT_READER, &refused[rank]);
    }
    progress_await(window, EVERY_RANK, LANDING_ANSWERED);

    int first_refused = 0;
    while (first_refused < window->size && !refused[first_refused])
        first_refused++;
    for (int rank = first_refused; rank < window->size; rank++)
        if (!refused[rank])
            release(window, rank, ENTRANT_READER);
    for (int rank = first_refused; rank < window->size; rank++)
        acquire(window, rank, ENTRANT_READER);
    free(refused);
}

static enum entrant lazy_entrant(const struct window *window, int rank)
{
    return window_is_near(window, rank) ? ENTRANT_READER : ENTRANT_VISITOR;
}

void epoch_reach(struct window *window, int rank)
{
    struct target *target = &window->targets[rank];
    for (struct wait wait = {0}; target->lazy_hold == HOLD_PENDING; progress_pause(&wait))
        STUCK_EXPLAIN(&wait, window->handle, "another thread to lock rank %d",
                      window_world_rank(window, rank));
    if (target->lazy_hold == HOLD_SHARED)
        return;
    target->lazy_hold = HOLD_PENDING;
    acquire(window, rank, lazy_entrant(window, rank));
    target->lazy_hold = HOLD_SHARED;
    /* The list doubles whenever its length is a power of two. */
    int count = window->lazy_count++;
    if ((count & (count - 1)) == 0)
        window->lazy_ranks =
            resize_or_die(window->lazy_ranks, 2 * (size_t)count, sizeof *window->lazy_ranks);
    window->lazy_ranks[count] = rank;
}

static void release_reached(struct window *window)
{
    for (int i = 0; i < window->lazy_count; i++) {
        int rank = window->lazy_ranks[i];
        release(window, rank, lazy_entrant(window, rank));
        window->targets[rank].lazy_hold = HOLD_NONE;
    }
    free(window->lazy_ranks);
    window->lazy_ranks = NULL;
    window->lazy_count = 0;
}

int epoch_lock_all(struct window *window, int assertions)
{
    const struct roster *roster = window->roster;
    bool checked = !(assertions & MPI_MODE_NOCHECK);
    /* In a large job, most ranks never touch most others. */
    bool lazy = checked && window->size > settings.eager_locks && !roster_is_one_node(roster);
    int error = epoch_check_assertions(assertions, MPI_MODE_NOCHECK);
    if (!error)
        error = epoch_check_no_access(window);
    for (int i = 0; checked && i < roster->near_count && !error; i++)
        error = window_open(window, roster->near_ranks[i]);
    if (error)
        return error;
    window->fenced = false;
    window->hold_all = HOLD_PENDING;
    /* The program may load and store on this node without any operation. */
    for (int i = 0; lazy && i < roster->near_count; i++)
        epoch_reach(window, roster->near_ranks[i]);
    if (checked && !lazy)
        acquire_all(window);
    atomic_thread_fence(memory_order_seq_cst);
    window->hold_all = lazy ? HOLD_LAZY : checked ? HOLD_SHARED : HOLD_UNCHECKED;
    return MPI_SUCCESS;
}

int epoch_unlock_all(struct window *window)
{
    enum hold hold = window->hold_all;
    if (hold <= HOLD_PENDING)
        return FAIL(MPI_ERR_RMA_SYNC, "this rank holds no MPI_Win_lock_all");
    window->hold_all = HOLD_PENDING;
    int error = epoch_settle(window, EVERY_RANK, LANDING_REMOTE);
    for (int rank = 0; hold == HOLD_SHARED && rank < window->size; rank++)
        release(window, rank, ENTRANT_READER);
    release_reached(window);
    flight_pay_rings();
    progress_await(window, EVERY_RANK, LANDING_SENT);
    window->hold_all = HOLD_NONE;
    return error;
}

int epoch_flush(struct window *window, int rank, enum landing landing)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    int error = window_check_rank(window, rank);
    if (error)
        return error;
    if (!window->hold_all && !window->targets[rank].hold)
        return FAIL(MPI_ERR_RMA_SYNC, "a flush needs a lock on its target, rank %d", rank);
    return epoch_settle(window, rank, landing);
}

int epoch_flush_all(struct window *window, enum landing landing)
{
    if (!window->hold_all && !window->holds)
        return FAIL(MPI_ERR_RMA_SYNC, "a flush needs a lock");
    return epoch_settle(window, EVERY_RANK, landing);
}
