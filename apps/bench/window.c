#include "window.h"

#include <stdlib.h>
#include <string.h>

#include "measure.h"

struct window window_make(enum flavour flavour, size_t cells)
{
    struct window window = {.flavour = flavour};
    MPI_Comm_rank(MPI_COMM_WORLD, &window.rank);

    /* MPICH 4.0 corrupts a window whose base is not page-aligned, and it lays the allocated
     * windows of a node end to end. */
    MPI_Aint bytes = (MPI_Aint)measure_pages(cells * sizeof(double));
    if (flavour == FLAVOUR_ALLOCATE) {
        MPI_Win_allocate(bytes, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &window.cells,
                         &window.handle);
    } else {
        window.cells = measure_allocate(bytes);
        MPI_Win_create(window.cells, bytes, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD,
                       &window.handle);
    }
    return window;
}

void window_free(struct window *window)
{
    MPI_Win_free(&window->handle);
    if (window->flavour == FLAVOUR_CREATE)
        free(window->cells);
}

void window_clear(const struct window *window, size_t cells)
{
    window_lock_own(window);
    memset(window->cells, 0, cells * sizeof(double));
    window_unlock_own(window);
    MPI_Barrier(MPI_COMM_WORLD);
}

void window_lock_own(const struct window *window)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, window->rank, 0, window->handle);
}

void window_unlock_own(const struct window *window)
{
    MPI_Win_unlock(window->rank, window->handle);
}
