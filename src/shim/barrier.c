/* A blocking collective matches no nonblocking one, so all ranks must make the same choice. It is
 * an attribute of the communicator, which changes only in collective calls on that. */
#include "shim/barrier.h"

#include "shim/waiting.h"
#include "shim/world.h"
#include "win/native_win.h"
#include "win/sync_msg.h"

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
    return window && window->rank_map == rank_map &&
                   native_rma_take_wish(&rank_origin.native, window)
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

struct findings {
    int windows, wish;
};

/* MPICH's nonblocking collectives take three times as long. Two ranks with one thread each come to
 * their common barriers in the same order, so one tag serves all communicators. */
static int disseminate(MPI_Comm comm, const struct rank_map *rank_map, struct findings *most)
{
    int rank, error = PMPI_Comm_rank(comm, &rank);
    for (int64_t distance = 1, size = rank_map->size; distance < size && !error; distance *= 2) {
        int to = job.processes[rank_map->processes[(rank + distance) % size]].rank;
        int from = job.processes[rank_map->processes[(rank - distance + size) % size]].rank;
        struct findings theirs;
        MPI_Request sending, receiving;
        PMPI_Isend(most, 2, MPI_INT, to, SYNC_TAG_OF_BARRIERS, job.users, &sending);
        PMPI_Irecv(&theirs, 2, MPI_INT, from, SYNC_TAG_OF_BARRIERS, job.users, &receiving);
        error = waiting_complete(&sending, MPI_STATUS_IGNORE, "MPI_Barrier");
        error = error ? error : waiting_complete(&receiving, MPI_STATUS_IGNORE, "MPI_Barrier");
        *most = (struct findings){(int)larger(most->windows, theirs.windows),
                                  (int)larger(most->wish, theirs.wish)};
    }
    return error;
}

static int reduce(MPI_Comm comm, struct findings *most)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int error = PMPI_Iallreduce(MPI_IN_PLACE, most, 2, MPI_INT, MPI_MAX, comm, &request);
    return error ? error : waiting_complete(&request, MPI_STATUS_IGNORE, "MPI_Barrier");
}

static int serve_in_barrier(MPI_Comm comm, const struct rank_map *rank_map)
{
    struct findings most = {rank_server.windows, LOCKED(take_wish(rank_map))};
    int error = job.has_threads ? reduce(comm, &most) : disseminate(comm, rank_map, &most);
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
