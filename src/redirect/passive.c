/* Passive-target epochs, and flushes. */
#include "redirect/epoch.h"
#include "redirect/lock.h"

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
    target->hold = HOLD_CHANGING;
    lock_acquire(window, rank, type == MPI_LOCK_EXCLUSIVE ? MODE_EXCLUSIVE : MODE_SHARED);
    window->has_just_locked = true;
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
    if (hold <= HOLD_CHANGING)
        return FAIL(MPI_ERR_RMA_SYNC, "this rank holds no MPI_Win_lock on rank %d", rank);
    target->hold = HOLD_CHANGING;
    enum lock_mode mode = hold == HOLD_EXCLUSIVE ? MODE_EXCLUSIVE : MODE_SHARED;
    bool is_released = hold == HOLD_UNCHECKED || lock_release_behind(window, rank, mode);
    error = epoch_complete_operations(window, rank, COMPLETE_REMOTE);
    if (!is_released)
        lock_release(window, rank, mode);
    target->hold = HOLD_NONE;
    window->has_just_locked = false;
    window->holds--;
    return error;
}

int epoch_lock_all(struct window *window, int assertions)
{
    const struct rank_map *rank_map = window->rank_map;
    bool checked = !(assertions & MPI_MODE_NOCHECK);
    int error = epoch_check_assertions(assertions, MPI_MODE_NOCHECK);
    if (!error)
        error = epoch_check_no_access(window);
    for (int i = 0; checked && i < rank_map->near_count && !error; i++)
        error = window_open(window, rank_map->near_ranks[i]);
    if (error)
        return error;
    window->fenced = false;
    window->hold_all = HOLD_CHANGING;
    if (checked)
        lock_acquire_all(window);
    atomic_thread_fence(memory_order_seq_cst);
    window->hold_all = checked ? HOLD_SHARED : HOLD_UNCHECKED;
    return MPI_SUCCESS;
}

int epoch_unlock_all(struct window *window)
{
    enum hold hold = window->hold_all;
    if (hold <= HOLD_CHANGING)
        return FAIL(MPI_ERR_RMA_SYNC, "this rank holds no MPI_Win_lock_all");
    window->hold_all = HOLD_CHANGING;
    int error = epoch_complete_operations(window, EVERY_RANK, COMPLETE_REMOTE);
    if (hold == HOLD_SHARED)
        lock_release_all(window);
    window->hold_all = HOLD_NONE;
    return error;
}

int epoch_flush(struct window *window, int rank, enum completion_level level)
{
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    int error = window_check_rank(window, rank);
    if (error)
        return error;
    if (!window->hold_all && !window->targets[rank].hold) {
        if (!window->holds)
            return FAIL(MPI_ERR_RMA_SYNC, "a flush needs a lock on its target, rank %d", rank);
        error_tolerate("a flush of rank %d, which it has not locked", rank);
    }
    return epoch_complete_operations(window, rank, level);
}

int epoch_flush_all(struct window *window, enum completion_level level)
{
    if (!window->hold_all && !window->holds)
        return FAIL(MPI_ERR_RMA_SYNC, "a flush needs a lock");
    return epoch_complete_operations(window, EVERY_RANK, level);
}
