/* Locks and flushes. */
#include "node/doorbell.h"
#include "node/log.h"
#include "redirect/epoch.h"

#include <stdlib.h>

static bool is_near(const struct window *window, int rank)
{
    return job_shares_node(window->targets[rank].process);
}

static struct turnstile *turnstile_of(const struct window *window, int rank)
{
    return &window->targets[rank].region.control->turnstile;
}

/* A queued request keeps its flight. So that there are always flights left for the unlocks that it
 * waits for, the threads beyond half as many only try, again and again. */
static void acquire_by_ghost(struct window *window, int rank, bool exclusive)
{
    static const enum command commands[2][2] = {{COMMAND_TRY_SHARED, COMMAND_TRY_EXCLUSIVE},
                                                {COMMAND_LOCK_SHARED, COMMAND_LOCK_EXCLUSIVE}};
    static int queued;
    for (struct wait wait = {0};; wait_pause_guarded(&wait)) {
        bool queuing = queued < FLIGHTS / 2, refused = false;
        queued += queuing;
        struct flight *flight = flight_prepare(window, rank, commands[queuing][exclusive]);
        flight->refused = &refused;
        flight_launch(flight);
        flight_await(window, rank, LANDING_ANSWERED);
        queued -= queuing;
        if (!refused)
            return;
    }
}

static void acquire(struct window *window, int rank, bool exclusive)
{
    if (!is_near(window, rank)) {
        acquire_by_ghost(window, rank, exclusive);
        return;
    }
    struct turnstile *turnstile = turnstile_of(window, rank);
    uint64_t ticket = turnstile_arrive(turnstile, exclusive);
    for (struct wait wait = {0}; !turnstile_admits(turnstile, ticket, exclusive);) {
        flight_advance();
        wait_pause_guarded(&wait);
    }
}

/* Nothing depends on when a remote lock is released, so the caller waits only until the message
 * has left. */
static void release(struct window *window, int rank, bool exclusive)
{
    if (!is_near(window, rank))
        flight_launch(flight_prepare(window, rank,
                                     exclusive ? COMMAND_UNLOCK_EXCLUSIVE : COMMAND_UNLOCK_SHARED));
    else if (turnstile_depart(turnstile_of(window, rank), exclusive))
        doorbell_ring(job.processes[window->targets[rank].process].ghost);
}

static int open_if_near(struct window *window, int rank)
{
    return is_near(window, rank) ? target_open(&window->targets[rank]) : MPI_SUCCESS;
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
    acquire(window, rank, type == MPI_LOCK_EXCLUSIVE);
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
        release(window, rank, hold == HOLD_EXCLUSIVE);
        flight_await(window, rank, LANDING_SENT);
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
        if (is_near(window, rank)) {
            refused[rank] = !turnstile_try(turnstile_of(window, rank), false);
        } else {
            struct flight *flight = flight_prepare(window, rank, COMMAND_TRY_SHARED);
            flight->refused = &refused[rank];
            flight_launch(flight);
        }
    }
    flight_await(window, EVERY_RANK, LANDING_ANSWERED);

    int first_refused = 0;
    while (first_refused < window->size && !refused[first_refused])
        first_refused++;
    for (int rank = first_refused; rank < window->size; rank++)
        if (!refused[rank])
            release(window, rank, false);
    for (int rank = first_refused; rank < window->size; rank++)
        acquire(window, rank, false);
    free(refused);
}

int epoch_lock_all(struct window *window, int assertions)
{
    bool checked = !(assertions & MPI_MODE_NOCHECK);
    int error = epoch_check_assertions(assertions, MPI_MODE_NOCHECK);
    if (!error)
        error = epoch_check_no_access(window);
    for (int rank = 0; checked && rank < window->size && !error; rank++)
        error = open_if_near(window, rank);
    if (error)
        return error;
    window->fenced = false;
    window->hold_all = HOLD_PENDING;
    if (checked)
        acquire_all(window);
    atomic_thread_fence(memory_order_seq_cst);
    window->hold_all = checked ? HOLD_SHARED : HOLD_UNCHECKED;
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
        release(window, rank, false);
    flight_await(window, EVERY_RANK, LANDING_SENT);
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
