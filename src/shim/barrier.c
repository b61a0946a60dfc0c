/* A blocking collective matches no nonblocking one, so all ranks must make the same choice. It is
 * an attribute of the communicator, which changes only in collective calls on that. */
#include "shim/barrier.h"

#include "shim/waiting.h"
#include "shim/world.h"

static atomic_int keyval = MPI_KEYVAL_INVALID;

void barrier_begin_serving(MPI_Comm comm)
{
    global_lock();
    int made = keyval;
    if (made == MPI_KEYVAL_INVALID)
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &made, NULL);
    keyval = made;
    global_unlock();
    PMPI_Comm_set_attr(comm, keyval, NULL);
}

void barrier_stop(void)
{
    int made = atomic_exchange(&keyval, MPI_KEYVAL_INVALID);
    if (made != MPI_KEYVAL_INVALID)
        PMPI_Comm_free_keyval(&made);
}

static int serve_in_barrier(MPI_Comm comm)
{
    int windows = rank_server.windows, done;
    MPI_Request request = MPI_REQUEST_NULL;
    int error = PMPI_Iallreduce(MPI_IN_PLACE, &windows, 1, MPI_INT, MPI_MAX, comm, &request);
    if (!error &&
        !WAITED_BY_TESTS("MPI_Barrier", error, PMPI_Test(&request, &done, MPI_STATUS_IGNORE), done))
        error = PMPI_Wait(&request, MPI_STATUS_IGNORE);
    return error || windows ? error : PMPI_Comm_delete_attr(comm, keyval);
}

int MPI_Barrier(MPI_Comm comm)
{
    ENTER_MPI;
    comm = world_inward(comm);
    int serves = false, error = MPI_SUCCESS;
    if (keyval != MPI_KEYVAL_INVALID && comm != MPI_COMM_NULL)
        error = PMPI_Comm_get_attr(comm, keyval, &(void *){0}, &serves);
    if (error)
        return error;
    if (serves)
        return serve_in_barrier(comm);
    rank_before_blocking_call();
    return PMPI_Barrier(comm);
}
