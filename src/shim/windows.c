/* Entry points that make, free and describe windows and their memory. */
#include "node/hint.h"
#include "redirect/epoch.h"
#include "shim/passage.h"
#include "shim/world.h"
#include "win/attachment.h"
#include "win/eligible.h"
#include "win/heap.h"

#include <stdlib.h>

static int make_window(struct window_order order, void *baseptr, MPI_Win *handle,
                       const char *function)
{
    order.comm = world_inward(order.comm);
    bool allocates =
        order.flavour == MPI_WIN_FLAVOR_ALLOCATE || order.flavour == MPI_WIN_FLAVOR_SHARED;
    /* The host knows how to complain of null pointers. */
    int *processes =
        handle && (baseptr || !allocates) ? eligible_processes(order.comm, order.flavour) : NULL;
    if (!processes)
        return passage_create(&order, baseptr, handle);
    struct window *window;
    int error = window_create(&order, processes, &window);
    free(processes);
    *handle = error ? MPI_WIN_NULL : window->handle;
    if (!error && allocates)
        *(void **)baseptr = window->base;
    return error_raise_on_comm(order.comm, error, function);
}

int MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm};
    return make_window(order, NULL, win, __func__);
}

int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                     MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info, comm};
    return make_window(order, baseptr, win, __func__);
}

int MPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                            void *baseptr, MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info, comm};
    return make_window(order, baseptr, win, __func__);
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, comm};
    return make_window(order, NULL, win, __func__);
}

int MPI_Win_free(MPI_Win *win)
{
    struct window *window = win ? window_find(*win) : NULL;
    if (!window)
        return passage_free(win);
    int error = GUARDED(epoch_close_for_good(window));
    if (error)
        return WINDOW_RAISE(window, error);
    error = window_destroy(window);
    if (!error)
        *win = MPI_WIN_NULL;
    return error;
}

static int check_dynamic(const struct window *window)
{
    if (window->flavour == MPI_WIN_FLAVOR_DYNAMIC)
        return MPI_SUCCESS;
    return FAIL(MPI_ERR_RMA_FLAVOR, "the window is not from MPI_Win_create_dynamic");
}

int MPI_Win_attach(MPI_Win win, void *base, MPI_Aint size)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_attach(win, base, size);
    int error = check_dynamic(window);
    return WINDOW_RAISE(window,
                        error ? error : GUARDED(attachment_add(window->control, base, size)));
}

int MPI_Win_detach(MPI_Win win, const void *base)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_detach(win, base);
    int error = check_dynamic(window);
    return WINDOW_RAISE(window, error ? error : GUARDED(attachment_remove(window->control, base)));
}

/* As in MPI-4.1, any window but a dynamic one may be asked, and shows what is mapped here. */
static int query_part(struct window *window, int rank, MPI_Aint *size, MPI_Aint *unit,
                      void *baseptr)
{
    if (window->flavour == MPI_WIN_FLAVOR_DYNAMIC)
        return FAIL(MPI_ERR_RMA_FLAVOR, "a dynamic window has no memory of its own");
    if (!size || !unit || !baseptr)
        return FAIL(MPI_ERR_ARG, "a pointer to a result is NULL");
    if (rank == MPI_PROC_NULL)
        for (rank = 0; rank + 1 < window->size && window->targets[rank].part.size == 0;)
            rank++;
    int error = window_check_rank(window, rank);
    if (error)
        return error;
    struct target *target = &window->targets[rank];
    bool near = job_shares_node(target->process);
    error = near ? target_open(target) : MPI_SUCCESS;
    bool mapped = near && !error && !target->region.pid;
    *size = mapped ? target->part.size : 0;
    *unit = target->part.unit;
    *(void **)baseptr = *size ? (void *)target->region.base : NULL;
    return error;
}

int MPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_shared_query(win, rank, size, disp_unit, baseptr);
    MPI_Aint unit = 0;
    int error = GUARDED(query_part(window, rank, size, disp_unit ? &unit : NULL, baseptr));
    if (!error && disp_unit)
        *disp_unit = unit == (int)unit ? (int)unit : MPI_UNDEFINED;
    return WINDOW_RAISE(window, error);
}

#if MPI_VERSION >= 4
int MPI_Win_create_c(void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
                     MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm};
    return make_window(order, NULL, win, __func__);
}

int MPI_Win_allocate_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
                       void *baseptr, MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info, comm};
    return make_window(order, baseptr, win, __func__);
}

int MPI_Win_allocate_shared_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
                              void *baseptr, MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info, comm};
    return make_window(order, baseptr, win, __func__);
}

int MPI_Win_shared_query_c(MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit,
                           void *baseptr)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_shared_query_c(win, rank, size, disp_unit, baseptr);
    return WINDOW_RAISE(window, GUARDED(query_part(window, rank, size, disp_unit, baseptr)));
}
#endif

int MPI_Win_get_group(MPI_Win win, MPI_Group *group)
{
    struct window *window = window_find(win);
    if (!window || !group)
        return PMPI_Win_get_group(win, group);
    return PMPI_Group_excl(window->group, 0, &(int){0}, group);
}

int MPI_Win_get_attr(MPI_Win win, int win_keyval, void *attribute_val, int *flag)
{
    static int allocated = MPI_WIN_FLAVOR_ALLOCATE;
    int error = PMPI_Win_get_attr(win, win_keyval, attribute_val, flag);
    if (error)
        return error;
    struct window *window = window_find(win);
    void **value = attribute_val;
    if (!window && win_keyval == MPI_WIN_CREATE_FLAVOR && passage_hides_flavour(win))
        *value = &allocated;
    else if (window && win_keyval == MPI_WIN_BASE)
        *value = window->base;
    else if (window && win_keyval == MPI_WIN_SIZE)
        *value = &window->bytes;
    else if (window && win_keyval == MPI_WIN_CREATE_FLAVOR)
        *value = &window->flavour;
    else if (window && win_keyval == MPI_WIN_MODEL)
        *value = &window->model;
    return MPI_SUCCESS;
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    void *memory = NULL;
    if (job.active && baseptr) {
        int64_t alignment = hint_number(info, "mpi_minimum_memory_alignment");
        guard_enter();
        memory = heap_allocate(size, alignment);
        guard_leave();
    }
    if (!memory)
        return PMPI_Alloc_mem(size, info, baseptr);
    *(void **)baseptr = memory;
    return MPI_SUCCESS;
}

int MPI_Free_mem(void *base)
{
    return GUARDED(heap_free(base)) ? MPI_SUCCESS : PMPI_Free_mem(base);
}
