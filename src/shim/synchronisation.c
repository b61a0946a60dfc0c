/* Entry points that synchronise windows. */
#include "redirect/epoch.h"
#include "shim/timing.h"

/* Returns NULL for a window of the host's, which may keep us for long. */
static struct window *find_or_hand_over(MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        progress_before_host();
    return window;
}

/* Most flushes have nothing to wait for, and take less time than a look at the clock. */
static int64_t watch_begin_flush(const struct window *window)
{
    return window && !GUARDED(window->in_flight) ? 0 : watch_begin();
}

int MPI_Win_fence(int assert, MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_fence(window, assert)))
                       : PMPI_Win_fence(assert, win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_post(MPI_Group group, int assert, MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_post(window, group, assert)))
                       : PMPI_Win_post(group, assert, win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_start(MPI_Group group, int assert, MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_start(window, group, assert)))
                       : PMPI_Win_start(group, assert, win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_complete(MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error =
        window ? WINDOW_RAISE(window, GUARDED(epoch_complete(window))) : PMPI_Win_complete(win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_wait(MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_wait(window))) : PMPI_Win_wait(win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_test(MPI_Win win, int *flag)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error =
        window ? WINDOW_RAISE(window, GUARDED(epoch_test(window, flag))) : PMPI_Win_test(win, flag);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_lock(int lock_type, int rank, int assert, MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_lock(window, lock_type, rank, assert)))
                       : PMPI_Win_lock(lock_type, rank, assert, win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_unlock(int rank, MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_unlock(window, rank)))
                       : PMPI_Win_unlock(rank, win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_lock_all(int assert, MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_lock_all(window, assert)))
                       : PMPI_Win_lock_all(assert, win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_unlock_all(MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin();
    int error =
        window ? WINDOW_RAISE(window, GUARDED(epoch_unlock_all(window))) : PMPI_Win_unlock_all(win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_flush(int rank, MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin_flush(window);
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_flush(window, rank, LANDING_REMOTE)))
                       : PMPI_Win_flush(rank, win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_flush_local(int rank, MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin_flush(window);
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_flush(window, rank, LANDING_LOCAL)))
                       : PMPI_Win_flush_local(rank, win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_flush_all(MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin_flush(window);
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_flush_all(window, LANDING_REMOTE)))
                       : PMPI_Win_flush_all(win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_flush_local_all(MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    int64_t start = watch_begin_flush(window);
    int error = window ? WINDOW_RAISE(window, GUARDED(epoch_flush_all(window, LANDING_LOCAL)))
                       : PMPI_Win_flush_local_all(win);
    return watch_end(start, win, __func__, error);
}

int MPI_Win_sync(MPI_Win win)
{
    struct window *window = find_or_hand_over(win);
    if (!window)
        return PMPI_Win_sync(win);
    return WINDOW_RAISE(window, GUARDED(epoch_sync()));
}
