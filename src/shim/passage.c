#include "shim/passage.h"

#include "node/base.h"
#include "node/info.h"
#include "node/job.h"
#include "node/report.h"
#include "win/arena.h"

#include <limits.h>
#include <stdlib.h>

static struct map allocations; /* our memory, by the host's handle */

/* MPICH 4.0 corrupts allocated windows whose parts do not start on a page (pmodels/mpich#6140), so
 * we allocate and the host only creates. */
static int allocate_aligned(const struct window_order *order, void *baseptr, MPI_Win *handle)
{
    void *memory = NULL;
    int error = order->size < 0 ? MPI_ERR_SIZE : order->unit <= 0 ? MPI_ERR_DISP : MPI_SUCCESS;
    if (!error && posix_memalign(&memory, larger(arena_page(), info_alignment(order->info)),
                                 larger(order->size, 1)))
        error = MPI_ERR_NO_MEM;
    PMPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_INT, MPI_MAX, order->comm);
    if (error)
        error_raise_on_comm(order->comm,
                            FAIL(error, "some rank has a bad size or unit, or too little memory"),
                            "MPI_Win_allocate");
    else
        error = PMPI_Win_create(memory, order->size, (int)order->unit, order->info, order->comm,
                                handle);
    if (error) {
        free(memory);
        return error;
    }
    guard_enter();
    map_put(&allocations, (uintptr_t)*handle, memory);
    guard_leave();
    *(void **)baseptr = memory;
    return MPI_SUCCESS;
}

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
    int inter;
    if (!shared && job.active && baseptr && handle && order->comm != MPI_COMM_NULL &&
        !PMPI_Comm_test_inter(order->comm, &inter) && !inter)
        return allocate_aligned(order, baseptr, handle);
    return (shared ? PMPI_Win_allocate_shared : PMPI_Win_allocate)(order->size, unit, order->info,
                                                                   order->comm, baseptr, handle);
}

int passage_create(const struct window_order *order, void *baseptr, MPI_Win *handle)
{
    int rank, error = ask_host(order, baseptr, handle);
    if (error)
        return error;
    PMPI_Comm_rank(order->comm, &rank);
    guard_enter();
    /* Another thread may be about to forget a served window that had this handle. */
    map_remove(&window_table, (uintptr_t)*handle);
    report_counts[COUNT_PASSED_THROUGH] += rank == 0;
    guard_leave();
    return MPI_SUCCESS;
}

static void *allocation_of(MPI_Win handle)
{
    guard_enter();
    void *memory = map_find(&allocations, (uintptr_t)handle);
    guard_leave();
    return memory;
}

bool passage_hides_flavour(MPI_Win handle)
{
    return allocation_of(handle) != NULL;
}

int passage_free(MPI_Win *handle)
{
    void *memory = handle ? allocation_of(*handle) : NULL;
    uintptr_t key = memory ? (uintptr_t)*handle : 0;
    int error = PMPI_Win_free(handle);
    if (memory && !error) {
        guard_enter();
        if (map_find(&allocations, key) == memory)
            map_remove(&allocations, key);
        guard_leave();
        free(memory);
    }
    return error;
}

int passage_count(int rank, int error)
{
    guard_enter();
    report_counts[COUNT_HOST] += !error && rank != MPI_PROC_NULL;
    guard_leave();
    return error;
}
