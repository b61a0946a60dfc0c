/* A PMPI library that loses the data of the one call that LOSE names. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int kept(const char *call, int count)
{
    const char *lost = getenv("LOSE");
    return lost && strcmp(lost, call) == 0 ? 0 : count;
}

int MPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win)
{
    return PMPI_Put(origin_addr, kept("put", origin_count), origin_datatype, target_rank,
                    target_disp, kept("put", target_count), target_datatype, win);
}

int MPI_Get(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    return PMPI_Get(origin_addr, kept("get", origin_count), origin_datatype, target_rank,
                    target_disp, kept("get", target_count), target_datatype, win);
}

int MPI_Accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                   int target_rank, MPI_Aint target_disp, int target_count,
                   MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    return PMPI_Accumulate(origin_addr, kept("accumulate", origin_count), origin_datatype,
                           target_rank, target_disp, kept("accumulate", target_count),
                           target_datatype, op, win);
}

int MPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                     int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    return PMPI_Fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp,
                             kept("fetch-and-op", 1) ? op : MPI_NO_OP, win);
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return PMPI_Send(buf, kept("send", count), datatype, dest, tag, comm);
}
