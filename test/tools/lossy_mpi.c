/* A PMPI library that loses the data of the one call that LOSE names. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int kept(const char *call, int count)
{
    const char *lost = getenv("LOSE");
    return lost && strcmp(lost, call) == 0 ? 0 : count;
}

int MPI_Put(const void *buffer, int count, MPI_Datatype type, int target, MPI_Aint at,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    return PMPI_Put(buffer, kept("put", count), type, target, at, kept("put", target_count),
                    target_type, win);
}

int MPI_Get(void *buffer, int count, MPI_Datatype type, int target, MPI_Aint at, int target_count,
            MPI_Datatype target_type, MPI_Win win)
{
    return PMPI_Get(buffer, kept("get", count), type, target, at, kept("get", target_count),
                    target_type, win);
}

int MPI_Accumulate(const void *buffer, int count, MPI_Datatype type, int target, MPI_Aint at,
                   int target_count, MPI_Datatype target_type, MPI_Op op, MPI_Win win)
{
    return PMPI_Accumulate(buffer, kept("accumulate", count), type, target, at,
                           kept("accumulate", target_count), target_type, op, win);
}

int MPI_Fetch_and_op(const void *operand, void *result, MPI_Datatype type, int target, MPI_Aint at,
                     MPI_Op op, MPI_Win win)
{
    return PMPI_Fetch_and_op(operand, result, type, target, at,
                             kept("fetch-and-op", 1) ? op : MPI_NO_OP, win);
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    return PMPI_Send(buffer, kept("send", count), type, to, tag, comm);
}
