/* Entry points that synchronise windows. */
#include "redirect/epoch.h"
#include "shim/passthrough.h"
#include "shim/rank.h"
#include "shim/timing.h"
#include "thread/ringing.h"

/* Most flushes have nothing to wait for, and take less time than a look at the clock. */
static int64_t timing_begin_flush(const struct window *window)
{
    return window && !LOCKED(window->in_flight) ? 0 : timing_begin();
}

/* The body of an entry point for the handle `win`. */
#define SYNCHRONISE(begin_timing, served_call, native_call)                                        \
    ENTER_MPI;                                                                                     \
    struct window *window = window_find(win);                                                      \
    int64_t start = (begin_timing);                                                                \
    int error = window ? WINDOW_RAISE(window, LOCKED(served_call)) : PASS_THROUGH(native_call);    \
    return timing_end(start, win, __func__, error)

/* Evaluates a call of the MPI library's that may wait for `rank` to make progress. */
#define RINGING(rank, call)                                                                        \
    __extension__({                                                                                \
        int64_t waiting = ringing_begin_wait(win, rank);                                           \
        ringing_end_wait(waiting, call);                                                           \
    })

int MPI_Win_fence(int assert, MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_fence(window, assert), PMPI_Win_fence(assert, win));
}

int MPI_Win_post(MPI_Group group, int assert, MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_post(window, group, assert),
                PMPI_Win_post(group, assert, win));
}

int MPI_Win_start(MPI_Group group, int assert, MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_start(window, group, assert),
                PMPI_Win_start(group, assert, win));
}

int MPI_Win_complete(MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_complete(window),
                RINGING(RINGING_ALL, PMPI_Win_complete(win)));
}

int MPI_Win_wait(MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_wait(window), PMPI_Win_wait(win));
}

int MPI_Win_test(MPI_Win win, int *flag)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    int64_t start = timing_begin();
    int error = window ? WINDOW_RAISE(window, LOCKED(epoch_test(window, flag)))
                       : (rank_before_local_call(), PMPI_Win_test(win, flag));
    return timing_end(start, win, __func__, error);
}

int MPI_Win_lock(int lock_type, int rank, int assert, MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_lock(window, lock_type, rank, assert),
                RINGING(rank, PMPI_Win_lock(lock_type, rank, assert, win)));
}

int MPI_Win_unlock(int rank, MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_unlock(window, rank),
                RINGING(rank, PMPI_Win_unlock(rank, win)));
}

int MPI_Win_lock_all(int assert, MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_lock_all(window, assert), PMPI_Win_lock_all(assert, win));
}

int MPI_Win_unlock_all(MPI_Win win)
{
    SYNCHRONISE(timing_begin(), epoch_unlock_all(window),
                RINGING(RINGING_ALL, PMPI_Win_unlock_all(win)));
}

int MPI_Win_flush(int rank, MPI_Win win)
{
    SYNCHRONISE(timing_begin_flush(window), epoch_flush(window, rank, COMPLETE_REMOTE),
                RINGING(rank, PMPI_Win_flush(rank, win)));
}

int MPI_Win_flush_local(int rank, MPI_Win win)
{
    SYNCHRONISE(timing_begin_flush(window), epoch_flush(window, rank, COMPLETE_LOCAL),
                RINGING(rank, PMPI_Win_flush_local(rank, win)));
}

int MPI_Win_flush_all(MPI_Win win)
{
    SYNCHRONISE(timing_begin_flush(window), epoch_flush_all(window, COMPLETE_REMOTE),
                RINGING(RINGING_ALL, PMPI_Win_flush_all(win)));
}

int MPI_Win_flush_local_all(MPI_Win win)
{
    SYNCHRONISE(timing_begin_flush(window), epoch_flush_all(window, COMPLETE_LOCAL),
                RINGING(RINGING_ALL, PMPI_Win_flush_local_all(win)));
}

int MPI_Win_sync(MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (window)
        return WINDOW_RAISE(window, LOCKED(epoch_sync(window)));
    rank_before_local_call();
    return PMPI_Win_sync(win);
}
