/* Entry points that make and free windows and their memory. */
#include "memory/device.h"
#include "memory/heap.h"
#include "redirect/channel.h"
#include "redirect/closing.h"
#include "redirect/epoch.h"
#include "shim/passthrough.h"
#include "shim/world.h"
#include "target/attachment.h"
#include "util/info.h"
#include "win/eligible.h"

static int make_window(struct window_order order, void *baseptr, MPI_Win *handle,
                       const char *function)
{
    progress_before_host();
    order.comm = world_inward(order.comm);
    bool allocates =
        order.flavour == MPI_WIN_FLAVOR_ALLOCATE || order.flavour == MPI_WIN_FLAVOR_SHARED;
    /* The host knows how to complain of null pointers. */
    enum obstacle obstacle = OBSTACLE_DECLINED;
    struct roster *roster = handle && (baseptr || !allocates)
                                ? eligible_roster(order.comm, order.flavour, order.info, &obstacle)
                                : NULL;
    if (!roster)
        return passage_create(&order, obstacle, baseptr, handle);
    struct window *window;
    order.needs_host = eligible_needs_host(&order);
    int error = window_create(&order, roster, &window);
    if (error == WINDOW_NEEDS_HOST)
        return passage_create(&order, eligible_device_obstacle(&order), baseptr, handle);
    *handle = error ? MPI_WIN_NULL : window->handle;
    if (!error && allocates)
        *(void **)baseptr = window->base;
    return error_raise_on_comm(order.comm, error, function);
}

int MPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm, false};
    return make_window(order, NULL, win, __func__);
}

int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                     MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info, comm, false};
    return make_window(order, baseptr, win, __func__);
}

int MPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                            void *baseptr, MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info, comm, false};
    return make_window(order, baseptr, win, __func__);
}

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, comm, false};
    return make_window(order, NULL, win, __func__);
}

int MPI_Win_free(MPI_Win *win)
{
    progress_before_host();
    struct window *window = win ? window_find(*win) : NULL;
    if (!window)
        return passage_free(win);
    int error = GUARDED(epoch_close_for_good(window));
    if (error)
        return WINDOW_RAISE(window, error);
    /* Other ranks may have had this error already, so the window goes in spite of it. */
    int failure = WINDOW_RAISE(window, GUARDED(closing_await(window, __func__)));
    guard_enter();
    channel_close_all(window);
    guard_leave();
    error = window_destroy(window);
    if (!error)
        *win = MPI_WIN_NULL;
    return error ? error : failure;
}

static int check_dynamic(const struct window *window)
{
    if (window->flavour == MPI_WIN_FLAVOR_DYNAMIC)
        return MPI_SUCCESS;
    return FAIL(MPI_ERR_RMA_FLAVOR, "the window is not from MPI_Win_create_dynamic");
}

static int attach(struct window *window, const void *base, MPI_Aint size)
{
    int error = check_dynamic(window);
    if (!error && size > 0 && device_holds(base))
        return FAIL(MPI_ERR_RMA_ATTACH,
                    "%p is not in host memory, as the window's info has promised. Leave out "
                    "async_config and mpi_assert_memory_alloc_kinds",
                    base);
    return error ? error : attachment_add(window->control, base, size);
}

int MPI_Win_attach(MPI_Win win, void *base, MPI_Aint size)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_attach(win, base, size);
    return WINDOW_RAISE(window, GUARDED(attach(window, base, size)));
}

int MPI_Win_detach(MPI_Win win, const void *base)
{
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_detach(win, base);
    int error = check_dynamic(window);
    guard_enter();
    if (!error)
        attachment_remove(window->control, base);
    guard_leave();
    return WINDOW_RAISE(window, error);
}

#if MPI_VERSION >= 4
int MPI_Win_create_c(void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
                     MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm, false};
    return make_window(order, NULL, win, __func__);
}

int MPI_Win_allocate_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
                       void *baseptr, MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info, comm, false};
    return make_window(order, baseptr, win, __func__);
}

int MPI_Win_allocate_shared_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
                              void *baseptr, MPI_Win *win)
{
    struct window_order order = {MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info, comm, false};
    return make_window(order, baseptr, win, __func__);
}
#endif

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    void *memory = NULL;
    if (job.active && baseptr) {
        int64_t alignment = info_alignment(info);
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
