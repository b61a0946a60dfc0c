#include "shim/passthrough.h"

#include "job/job.h"
#include "job/native.h"
#include "job/progress.h"
#include "memory/arena.h"
#include "shim/rank.h"
#include "stats/trace.h"
#include "thread/ringing.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/info.h"
#include "util/log.h"

#include <limits.h>
#include <stdlib.h>

static struct map realigned_windows; /* by the MPI library's handle */

static int create_native(const struct window_args *args, void *baseptr, MPI_Win *handle)
{
    if (args->flavour == MPI_WIN_FLAVOR_DYNAMIC)
        return PMPI_Win_create_dynamic(args->info, args->comm, handle);
    bool shared = args->flavour == MPI_WIN_FLAVOR_SHARED;
#if MPI_VERSION >= 4
    if (args->unit > INT_MAX)
        return args->flavour == MPI_WIN_FLAVOR_CREATE
                   ? PMPI_Win_create_c(args->base, args->size, args->unit, args->info, args->comm,
                                       handle)
                   : (shared ? PMPI_Win_allocate_shared_c : PMPI_Win_allocate_c)(
                         args->size, args->unit, args->info, args->comm, baseptr, handle);
#endif
    int unit = (int)larger(args->unit, INT_MIN);
    if (args->flavour == MPI_WIN_FLAVOR_CREATE)
        return PMPI_Win_create(args->base, args->size, unit, args->info, args->comm, handle);
    return (shared ? PMPI_Win_allocate_shared : PMPI_Win_allocate)(args->size, unit, args->info,
                                                                   args->comm, baseptr, handle);
}

static int find_memory(const struct window_args *args, struct realigned_win *realigned)
{
    int error = window_check_size_and_unit(args);
    if (error || args->flavour == MPI_WIN_FLAVOR_CREATE)
        return error;
    /* calloc touches no page that is fresh from the kernel. */
    int64_t alignment = larger(arena_page(), info_alignment(args->info));
    realigned->allocation = calloc((size_t)args->size + alignment, 1);
    if (!realigned->allocation)
        return FAIL(MPI_ERR_NO_MEM, "cannot allocate %s on %s. Use more nodes or smaller arrays",
                    log_size((double)args->size).text, host_name());
    realigned->base = (void *)round_up((intptr_t)realigned->allocation, alignment);
    return MPI_SUCCESS;
}

/* Tells all ranks our shift, or with a unit of 0 our error. Returns ours or else the first. */
static int exchange_shifts(MPI_Comm comm, struct realigned_win *realigned, struct shift mine,
                           int ranks)
{
    wait_allgather(&mine, realigned->shifts, sizeof mine, comm);
    for (int i = 0; i < ranks; i++) {
        if (realigned->shifts[i].unit == 0)
            return error_share(comm, i, (int)realigned->shifts[i].bytes,
                               mine.unit ? MPI_SUCCESS : (int)mine.bytes);
        if (realigned->shifts[i].bytes)
            realigned->ranks = ranks;
    }
    return MPI_SUCCESS;
}

static int create_aligned(const struct window_args *args, void *baseptr, MPI_Win *handle)
{
    int ranks;
    PMPI_Comm_size(args->comm, &ranks);
    struct realigned_win *realigned =
        allocate_or_die(1, sizeof *realigned + ranks * sizeof(struct shift));
    *realigned = (struct realigned_win){
        .base = args->base,
        .size = args->size,
        .unit = (int)clamp(args->unit, 1, INT_MAX),
        .flavour = args->flavour,
    };
    int error = find_memory(args, realigned);
    int64_t shift = args->size > 0 ? (intptr_t)realigned->base % arena_page() : 0;
    error = exchange_shifts(args->comm, realigned,
                            error ? (struct shift){error, 0} : (struct shift){shift, args->unit},
                            ranks);
    struct window_args aligned = {
        MPI_WIN_FLAVOR_CREATE,
        (void *)((intptr_t)realigned->base - shift),
        args->size + shift,
        realigned->ranks ? 1 : args->unit,
        args->info,
        args->comm,
        false,
        NULL,
    };
    error = error ? error_raise_on_comm(args->comm, error,
                                        baseptr ? "MPI_Win_allocate" : "MPI_Win_create")
                  : create_native(&aligned, NULL, handle);
    if (error) {
        free(realigned->allocation);
        free(realigned);
        return error;
    }
    global_lock();
    map_put(&realigned_windows, (uintptr_t)*handle, realigned);
    global_unlock();
    if (baseptr)
        *(void **)baseptr = realigned->base;
    return MPI_SUCCESS;
}

int passthrough_create(const struct window_args *args, enum pass_reason reason, void *baseptr,
                       MPI_Win *handle)
{
    rank_before_blocking_call();
    bool at_risk =
        args->flavour == MPI_WIN_FLAVOR_CREATE
            ? native.needs_aligned_bases
            : native.must_not_allocate && args->flavour == MPI_WIN_FLAVOR_ALLOCATE && baseptr;
    /* The processes of another job may not be running our code. */
    bool aligning = at_risk && handle && job_holds_all_of(args->comm);
    int error = (aligning ? create_aligned : create_native)(args, baseptr, handle);
    if (error || !handle)
        return error;
    global_lock();
    /* Another thread may be about to forget a window that had this handle. */
    map_remove(&window_table, (uintptr_t)*handle);
    if (!aligning)
        map_remove(&realigned_windows, (uintptr_t)*handle);
    global_unlock();
    stats_open_window(*handle, args->comm, args->flavour, reason);
    /* Every rank has these reasons alike, and none of them says that a window needs no progress. */
    if ((reason == PASS_NO_GHOST || reason == PASS_NO_MAPPING || reason == PASS_NO_COPYING) &&
        job.nodes > 1)
        ringing_add_window(*handle, args->comm);
    demand_add(&demand.windows, 1);
    return MPI_SUCCESS;
}

struct realigned_win *passthrough_realigned(MPI_Win handle)
{
    global_lock();
    struct realigned_win *realigned = map_find(&realigned_windows, (uintptr_t)handle);
    global_unlock();
    return realigned;
}

MPI_Aint passthrough_displacement(MPI_Win handle, int rank, MPI_Aint displacement)
{
    const struct realigned_win *realigned = passthrough_realigned(handle);
    if (!realigned || rank < 0 || rank >= realigned->ranks || displacement < 0)
        return displacement;
    MPI_Aint bytes;
    if (__builtin_mul_overflow(displacement, realigned->shifts[rank].unit, &bytes) ||
        __builtin_add_overflow(bytes, realigned->shifts[rank].bytes, &bytes))
        return -1;
    return bytes;
}

int passthrough_free(MPI_Win *handle)
{
    struct realigned_win *realigned = handle ? passthrough_realigned(*handle) : NULL;
    uintptr_t key = realigned ? (uintptr_t)*handle : 0;
    if (handle) {
        stats_close_window(*handle);
        ringing_remove_window(*handle);
    }
    rank_before_blocking_call();
    int error = PMPI_Win_free(handle);
    if (!error)
        demand_add(&demand.windows, -1);
    if (realigned && !error) {
        global_lock();
        if (map_find(&realigned_windows, key) == realigned)
            map_remove(&realigned_windows, key);
        global_unlock();
        free(realigned->allocation);
        free(realigned);
    }
    return error;
}

int passthrough_count(const char *function, MPI_Win handle, int rank, MPI_Count count,
                      MPI_Datatype type, int error)
{
    if (error || rank == MPI_PROC_NULL)
        return error;
    ringing_note_operation(handle, rank, count, type);
    if (!job.wants_report && !job.wants_trace)
        return MPI_SUCCESS;
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    global_lock();
    stats_operation(stats_find_window(handle), ROUTE_NATIVE, count * size);
    global_unlock();
    trace_record((struct event){.name = function,
                                .start = trace_now(),
                                .bytes = count * size,
                                .peer = rank,
                                .kind = EVENT_NATIVE});
    return MPI_SUCCESS;
}
