#include "shim/world.h"

#include "job/job.h"
#include "job/progress.h"
#include "job/settings.h"
#include "shim/rank.h"
#include "util/base.h"

#include <stdatomic.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

MPI_Comm world_of_ranks = MPI_COMM_WORLD;

/* The world inherits the initial error handler through `job.users`. To set it would be different:
 * in MPICH 4.0, a communicator whose handler was never set follows that of the real world. */
void world_open(void)
{
    MPI_Comm comm;
    WAIT_FOR_CALL(WAIT_FOR_START, PMPI_Comm_idup, job.users, &comm);
    PMPI_Comm_set_errhandler(job.users, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_set_name(comm, "MPI_COMM_WORLD");
    world_of_ranks = comm;
}

void world_close(void)
{
    /* A copy, since the attributes' callbacks may still use the world. */
    MPI_Comm comm = world_of_ranks;
    if (comm != MPI_COMM_WORLD)
        PMPI_Comm_free(&comm);
    world_of_ranks = MPI_COMM_WORLD;
}

/* The MPI library also reports to its own world those errors that belong to no communicator. */
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler)
{
    ENTER_MPI;
    int error = PMPI_Comm_set_errhandler(world_inward(comm), errhandler);
    if (!error && world_inward(comm) != comm)
        error = PMPI_Comm_set_errhandler(comm, errhandler);
    return error;
}

/* A program spawns the difference between this and the size of its world. */
int world_universe_size(int native_size)
{
    return (int)larger(native_size - (job.size - job.ranks), smaller(native_size, job.ranks));
}

/* Open MPI keeps the predefined attributes on its own world. Its copies of them go stale, and give
 * Fortran an address. */
int MPI_Comm_get_attr(MPI_Comm comm, int comm_keyval, void *attribute_val, int *flag)
{
    ENTER_MPI;
    int error = PMPI_Comm_get_attr(world_inward(comm), comm_keyval, attribute_val, flag);
    if (!error && world_of_ranks != MPI_COMM_WORLD && world_is_predefined(comm_keyval))
        error = PMPI_Comm_get_attr(MPI_COMM_WORLD, comm_keyval, attribute_val, flag);
    if (!error && *flag && comm_keyval == MPI_UNIVERSE_SIZE) {
        static atomic_int universe;
        universe = world_universe_size(**(int **)attribute_val);
        *(void **)attribute_val = (void *)&universe;
    }
    return error;
}

int MPI_Attr_get(MPI_Comm comm, int keyval, void *attribute_val, int *flag)
{
    ENTER_MPI;
    return MPI_Comm_get_attr(comm, keyval, attribute_val, flag);
}

#ifndef MPI_Errhandler_set /* a macro where it has been removed */
int MPI_Errhandler_set(MPI_Comm comm, MPI_Errhandler errhandler)
{
    ENTER_MPI;
    return MPI_Comm_set_errhandler(comm, errhandler);
}
#endif

/* Simulated nodes share no memory, as far as the program can tell. */
int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    ENTER_MPI;
    rank_before_blocking_call();
    int error = PMPI_Comm_split_type(world_inward(comm), split_type, key, info, newcomm);
    if (error || !settings.node_size || !job_holds_all_of(*newcomm))
        return error;
    MPI_Comm host = *newcomm;
    error = PMPI_Comm_split(host, job.processes[job.self].node, 0, newcomm);
    PMPI_Comm_free(&host);
    return error;
}
