#include "shim/passthrough.h"

#include "job/job.h"
#include "memory/arena.h"
#include "stats/trace.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/info.h"
#include "util/log.h"

#include <limits.h>
#include <stdlib.h>

/* MPICH 4.0 reads and writes at the wrong address in a window whose base is not aligned
 * (pmodels/mpich#6140), even one that it has allocated. So it gets only bases on a page. */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
#define HOST_NEEDS_ALIGNED_BASES true
#else
#define HOST_NEEDS_ALIGNED_BASES false
#endif

/* Open MPI 4.1 crashes in a compare-and-swap on a window that it has allocated. */
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#define HOST_MUST_NOT_ALLOCATE true
#else
#define HOST_MUST_NOT_ALLOCATE HOST_NEEDS_ALIGNED_BASES
#endif

static struct map disguises; /* by the host's handle */

static int ask_host(const struct window_order *order, void *baseptr, MPI_Win *handle)
{
    if (order->flavour == MPI_WIN_FLAVOR_DYNAMIC)
        return PMPI_Win_create_dynamic(order->info, order->comm, handle);
    bool shared = order->flavour == MPI_WIN_FLAVOR_SHARED;
#if MPI_VERSION >= 4
    if (order->unit > INT_MAX)
        return order->flavour == MPI_WIN_FLAVOR_CREATE
                   ? PMPI_Win_create_c(order->base, order->size, order->unit, order->info,
                                       order->comm, handle)
                   : (shared ? PMPI_Win_allocate_shared_c : PMPI_Win_allocate_c)(
                         order->size, order->unit, order->info, order->comm, baseptr, handle);
#endif
    int unit = (int)larger(order->unit, INT_MIN);
    if (order->flavour == MPI_WIN_FLAVOR_CREATE)
        return PMPI_Win_create(order->base, order->size, unit, order->info, order->comm, handle);
    return (shared ? PMPI_Win_allocate_shared : PMPI_Win_allocate)(order->size, unit, order->info,
                                                                   order->comm, baseptr, handle);
}

static int find_memory(const struct window_order *order, struct disguise *disguise)
{
    int error = window_check_size_and_unit(order);
    if (error || order->flavour == MPI_WIN_FLAVOR_CREATE)
        return error;
    /* calloc touches no page that is fresh from the kernel. */
    int64_t alignment = larger(arena_page(), info_alignment(order->info));
    disguise->allocation = calloc((size_t)order->size + alignment, 1);
    if (!disguise->allocation)
        return FAIL(MPI_ERR_NO_MEM, "cannot allocate %s on %s. Use more nodes or smaller arrays",
                    log_size((double)order->size).text, identity_host_name());
    disguise->base = (void *)round_up((intptr_t)disguise->allocation, alignment);
    return MPI_SUCCESS;
}

/* Tells all ranks our shift, or with a unit of 0 our error. Returns ours or else the first. */
static int exchange_shifts(MPI_Comm comm, struct disguise *disguise, struct shift mine, int ranks)
{
    job_allgather(&mine, disguise->shifts, sizeof mine, comm);
    for (int i = 0; i < ranks; i++) {
        if (disguise->shifts[i].unit == 0)
            return error_share(comm, i, (int)disguise->shifts[i].bytes,
                               mine.unit ? MPI_SUCCESS : (int)mine.bytes);
        if (disguise->shifts[i].bytes)
            disguise->ranks = ranks;
    }
    return MPI_SUCCESS;
}

static int create_aligned(const struct window_order *order, void *baseptr, MPI_Win *handle)
{
    int ranks;
    PMPI_Comm_size(order->comm, &ranks);
    struct disguise *disguise = allocate_or_die(1, sizeof *disguise + ranks * sizeof(struct shift));
    *disguise = (struct disguise){
        .base = order->base,
        .size = order->size,
        .unit = (int)clamp(order->unit, 1, INT_MAX),
        .flavour = order->flavour,
    };
    int error = find_memory(order, disguise);
    int64_t shift = order->size > 0 ? (intptr_t)disguise->base % arena_page() : 0;
    error = exchange_shifts(order->comm, disguise,
                            error ? (struct shift){error, 0} : (struct shift){shift, order->unit},
                            ranks);
    struct window_order aligned = {
        MPI_WIN_FLAVOR_CREATE,
        (void *)((intptr_t)disguise->base - shift),
        order->size + shift,
        disguise->ranks ? 1 : order->unit,
        order->info,
        order->comm,
        false,
    };
    error = error ? error_raise_on_comm(order->comm, error,
                                        baseptr ? "MPI_Win_allocate" : "MPI_Win_create")
                  : ask_host(&aligned, NULL, handle);
    if (error) {
        free(disguise->allocation);
        free(disguise);
        return error;
    }
    guard_enter();
    map_put(&disguises, (uintptr_t)*handle, disguise);
    guard_leave();
    if (baseptr)
        *(void **)baseptr = disguise->base;
    return MPI_SUCCESS;
}

int passage_create(const struct window_order *order, enum obstacle obstacle, void *baseptr,
                   MPI_Win *handle)
{
    bool at_risk =
        order->flavour == MPI_WIN_FLAVOR_CREATE
            ? HOST_NEEDS_ALIGNED_BASES
            : HOST_MUST_NOT_ALLOCATE && order->flavour == MPI_WIN_FLAVOR_ALLOCATE && baseptr;
    /* The processes of another job may not be running our code. */
    bool aligning = at_risk && handle && job_holds_all_of(order->comm);
    int error = (aligning ? create_aligned : ask_host)(order, baseptr, handle);
    if (error || !handle)
        return error;
    guard_enter();
    /* Another thread may be about to forget a window that had this handle. */
    map_remove(&window_table, (uintptr_t)*handle);
    if (!aligning)
        map_remove(&disguises, (uintptr_t)*handle);
    guard_leave();
    tally_open_window(*handle, order->comm, order->flavour, obstacle);
    return MPI_SUCCESS;
}

struct disguise *passage_disguise(MPI_Win handle)
{
    guard_enter();
    struct disguise *disguise = map_find(&disguises, (uintptr_t)handle);
    guard_leave();
    return disguise;
}

MPI_Aint passage_displacement(MPI_Win handle, int rank, MPI_Aint displacement)
{
    const struct disguise *disguise = passage_disguise(handle);
    if (!disguise || rank < 0 || rank >= disguise->ranks || displacement < 0)
        return displacement;
    MPI_Aint bytes;
    if (__builtin_mul_overflow(displacement, disguise->shifts[rank].unit, &bytes) ||
        __builtin_add_overflow(bytes, disguise->shifts[rank].bytes, &bytes))
        return -1;
    return bytes;
}

int passage_free(MPI_Win *handle)
{
    struct disguise *disguise = handle ? passage_disguise(*handle) : NULL;
    uintptr_t key = disguise ? (uintptr_t)*handle : 0;
    if (handle)
        tally_close_window(*handle);
    int error = PMPI_Win_free(handle);
    if (disguise && !error) {
        guard_enter();
        if (map_find(&disguises, key) == disguise)
            map_remove(&disguises, key);
        guard_leave();
        free(disguise->allocation);
        free(disguise);
    }
    return error;
}

int passage_count(const char *function, MPI_Win handle, int rank, MPI_Count count,
                  MPI_Datatype type, int error)
{
    if (error || rank == MPI_PROC_NULL || !(job.wants_report || job.wants_trace))
        return error;
    MPI_Count size = 0;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    guard_enter();
    tally_operation(tally_find_window(handle), ROUTE_HOST, count * size);
    guard_leave();
    trace_record((struct event){.name = function,
                                .start = trace_now(),
                                .bytes = count * size,
                                .peer = rank,
                                .kind = EVENT_HOST});
    return MPI_SUCCESS;
}
