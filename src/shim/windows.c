/* Entry points that make and free windows and their memory. */
#include "memory/device.h"
#include "memory/heap.h"
#include "redirect/channel.h"
#include "redirect/closing.h"
#include "redirect/epoch.h"
#include "redirect/revoke.h"
#include "shim/barrier.h"
#include "shim/passthrough.h"
#include "shim/rank.h"
#include "shim/world.h"
#include "target/attachment.h"
#include "thread/first_pause.h"
#include "util/info.h"
#include "win/eligible.h"

#define ARGS(flavour, base, size, unit)                                                            \
    ((struct window_args){flavour, base, size, unit, info, comm, false, &rank_origin})

static void prepare_to_pause(void)
{
    global_lock();
    revoke_leases(&rank_origin, rank_server.presence);
    global_unlock();
}

static void begin_serving(struct window *window, MPI_Comm comm)
{
    global_lock();
    /* That cannot fail for our own part. */
    window_open(window, window->rank);
    rank_server_open(&rank_server, &window_neighbour(window, window->rank)->region,
                     !rank_map_is_one_node(window->rank_map));
    global_unlock();
    first_pause_watch(prepare_to_pause);
    barrier_begin_serving(comm, window);
}

static int make_window(struct window_args args, void *baseptr, MPI_Win *handle,
                       const char *function)
{
    ENTER_MPI;
    rank_before_local_call();
    args.comm = world_inward(args.comm);
    bool allocates =
        args.flavour == MPI_WIN_FLAVOR_ALLOCATE || args.flavour == MPI_WIN_FLAVOR_SHARED;
    /* The MPI library knows how to complain of null pointers. */
    enum pass_reason reason = PASS_DECLINED;
    struct rank_map *rank_map = handle && (baseptr || !allocates)
                                    ? eligible_rank_map(args.comm, args.flavour, args.info, &reason)
                                    : NULL;
    if (!rank_map)
        return passthrough_create(&args, reason, baseptr, handle);
    struct window *window;
    args.needs_native = eligible_needs_native(&args);
    int error = window_create(&args, rank_map, &window);
    if (error == WINDOW_NEEDS_NATIVE)
        return passthrough_create(&args, eligible_device_reason(&args), baseptr, handle);
    *handle = error ? MPI_WIN_NULL : window->handle;
    if (!error && window->is_served_by_ranks)
        begin_serving(window, args.comm);
    if (!error && allocates)
        *(void **)baseptr = window->base;
    return error_raise_on_comm(args.comm, error, function);
}

/* Those that take a unit of displacement, which has two types. */
#define DEFINE_MAKERS(suffix, UNIT)                                                                \
    int MPI_Win_create##suffix(void *base, MPI_Aint size, UNIT disp_unit, MPI_Info info,           \
                               MPI_Comm comm, MPI_Win *win)                                        \
    {                                                                                              \
        return make_window(ARGS(MPI_WIN_FLAVOR_CREATE, base, size, disp_unit), NULL, win,          \
                           __func__);                                                              \
    }                                                                                              \
    int MPI_Win_allocate##suffix(MPI_Aint size, UNIT disp_unit, MPI_Info info, MPI_Comm comm,      \
                                 void *baseptr, MPI_Win *win)                                      \
    {                                                                                              \
        return make_window(ARGS(MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit), baseptr, win,     \
                           __func__);                                                              \
    }                                                                                              \
    int MPI_Win_allocate_shared##suffix(MPI_Aint size, UNIT disp_unit, MPI_Info info,              \
                                        MPI_Comm comm, void *baseptr, MPI_Win *win)                \
    {                                                                                              \
        return make_window(ARGS(MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit), baseptr, win,       \
                           __func__);                                                              \
    }

DEFINE_MAKERS(, int)
#if MPI_VERSION >= 4
DEFINE_MAKERS(_c, MPI_Aint)
#endif

int MPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    return make_window(ARGS(MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1), NULL, win, __func__);
}

int MPI_Win_free(MPI_Win *win)
{
    ENTER_MPI;
    rank_before_local_call();
    struct window *window = win ? window_find(*win) : NULL;
    if (!window)
        return passthrough_free(win);
    int error = LOCKED(epoch_close_for_good(window));
    if (error)
        return WINDOW_RAISE(window, error);
    /* Other ranks may have had this error already, so the window goes in spite of it. */
    int failure = WINDOW_RAISE(window, LOCKED(closing_await(window, __func__)));
    global_lock();
    channel_close_all(window);
    native_rma_take_wish(&rank_origin.native, window);
    global_unlock();
    bool was_served = window->is_served_by_ranks;
    error = window_destroy(window);
    if (!error && was_served)
        rank_server_close(&rank_server);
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
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_attach(win, base, size);
    return WINDOW_RAISE(window, LOCKED(attach(window, base, size)));
}

int MPI_Win_detach(MPI_Win win, const void *base)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    if (!window)
        return PMPI_Win_detach(win, base);
    int error = check_dynamic(window);
    global_lock();
    if (!error)
        attachment_remove(window->control, base);
    global_unlock();
    return WINDOW_RAISE(window, error);
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    ENTER_MPI;
    void *memory = NULL;
    if (job.active && baseptr) {
        int64_t alignment = info_alignment(info);
        global_lock();
        memory = heap_allocate(size, alignment);
        global_unlock();
    }
    if (!memory)
        return PMPI_Alloc_mem(size, info, baseptr);
    *(void **)baseptr = memory;
    return MPI_SUCCESS;
}

int MPI_Free_mem(void *base)
{
    ENTER_MPI;
    return LOCKED(heap_free(base)) ? MPI_SUCCESS : PMPI_Free_mem(base);
}
