/* A blocking collective matches no nonblocking one, so all ranks must make the same choice. It is
 * an attribute of the communicator, which changes only in collective calls on that. */
#include "shim/barrier.h"

#include "shim/waiting.h"
#include "shim/world.h"
#include "win/native_win.h"

static atomic_int keyval = MPI_KEYVAL_INVALID;

void barrier_begin_serving(MPI_Comm comm, struct rank_map *rank_map)
{
    global_lock();
    int made = keyval;
    if (made == MPI_KEYVAL_INVALID)
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &made, NULL);
    keyval = made;
    global_unlock();
    PMPI_Comm_set_attr(comm, keyval, rank_map);
}

void barrier_stop(void)
{
    int made = atomic_exchange(&keyval, MPI_KEYVAL_INVALID);
    if (made != MPI_KEYVAL_INVALID)
        PMPI_Comm_free_keyval(&made);
}

/* Returns the key of a window with these ranks that should get a native one, or 0. */
static int take_wish(const struct rank_map *rank_map)
{
    const struct window *window = rank_origin.native.wished;
    return window && window->rank_map == rank_map && native_rma_take_wish(&rank_origin.native, window)
               ? native_win_key(window)
               : 0;
}

static void grant_wish(const struct rank_map *rank_map, int key)
{
    for (size_t i = 0; i < window_table.capacity; i++) {
        struct window *window = window_table.entries[i].value;
        if (window && window->rank_map == rank_map && native_win_key(window) == key) {
            native_win_make(window);
            return;
        }
    }
}

static int serve_in_barrier(MPI_Comm comm, const struct rank_map *rank_map)
{
    struct {
        int windows, wish;
    } most = {rank_server.windows, LOCKED(take_wish(rank_map))};
    MPI_Request request = MPI_REQUEST_NULL;
    int error = PMPI_Iallreduce(MPI_IN_PLACE, &most, 2, MPI_INT, MPI_MAX, comm, &request);
    if (!error)
        error = waiting_complete(&request, MPI_STATUS_IGNORE, "MPI_Barrier");
    /* No window of a rank under MPI_THREAD_MULTIPLE is wished for, so we need no global lock. */
    if (!error && most.wish)
        grant_wish(rank_map, most.wish);
    return error || most.windows ? error : PMPI_Comm_delete_attr(comm, keyval);
}

int MPI_Barrier(MPI_Comm comm)
{
    ENTER_MPI;
    comm = world_inward(comm);
    struct rank_map *rank_map = NULL;
    int serves = false, error = MPI_SUCCESS;
    if (keyval != MPI_KEYVAL_INVALID && comm != MPI_COMM_NULL)
        error = PMPI_Comm_get_attr(comm, keyval, &rank_map, &serves);
    if (error)
        return error;
    if (serves)
        return serve_in_barrier(comm, rank_map);
    rank_before_blocking_call();
    return PMPI_Barrier(comm);
}
