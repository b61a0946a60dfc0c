/* Entry points that synchronise windows. */
#include "redirect/epoch.h"

int MPI_Win_fence(int assert, MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_fence(assert, win);
    return WINDOW_RAISE(window, GUARDED(epoch_fence(window, assert)));
}

int MPI_Win_post(MPI_Group group, int assert, MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_post(group, assert, win);
    return WINDOW_RAISE(window, GUARDED(epoch_post(window, group, assert)));
}

int MPI_Win_start(MPI_Group group, int assert, MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_start(group, assert, win);
    return WINDOW_RAISE(window, GUARDED(epoch_start(window, group, assert)));
}

int MPI_Win_complete(MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_complete(win);
    return WINDOW_RAISE(window, GUARDED(epoch_complete(window)));
}

int MPI_Win_wait(MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_wait(win);
    return WINDOW_RAISE(window, GUARDED(epoch_wait(window)));
}

int MPI_Win_test(MPI_Win win, int *flag)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_test(win, flag);
    return WINDOW_RAISE(window, GUARDED(epoch_test(window, flag)));
}

int MPI_Win_lock(int lock_type, int rank, int assert, MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_lock(lock_type, rank, assert, win);
    return WINDOW_RAISE(window, GUARDED(epoch_lock(window, lock_type, rank, assert)));
}

int MPI_Win_unlock(int rank, MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_unlock(rank, win);
    return WINDOW_RAISE(window, GUARDED(epoch_unlock(window, rank)));
}

int MPI_Win_lock_all(int assert, MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_lock_all(assert, win);
    return WINDOW_RAISE(window, GUARDED(epoch_lock_all(window, assert)));
}

int MPI_Win_unlock_all(MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_unlock_all(win);
    return WINDOW_RAISE(window, GUARDED(epoch_unlock_all(window)));
}

int MPI_Win_flush(int rank, MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_flush(rank, win);
    return WINDOW_RAISE(window, GUARDED(epoch_flush(window, rank, LANDING_REMOTE)));
}

int MPI_Win_flush_local(int rank, MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_flush_local(rank, win);
    return WINDOW_RAISE(window, GUARDED(epoch_flush(window, rank, LANDING_LOCAL)));
}

int MPI_Win_flush_all(MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_flush_all(win);
    return WINDOW_RAISE(window, GUARDED(epoch_flush_all(window, LANDING_REMOTE)));
}

int MPI_Win_flush_local_all(MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_flush_local_all(win);
    return WINDOW_RAISE(window, GUARDED(epoch_flush_all(window, LANDING_LOCAL)));
}

int MPI_Win_sync(MPI_Win win)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_sync(win);
    return WINDOW_RAISE(window, GUARDED(epoch_sync()));
}
