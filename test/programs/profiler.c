/* A PMPI profiler. Each process that ends MPI prints what it saw. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int ranks, puts_seen, fetches_seen, sends_seen;

int MPI_Init(int *argc, char ***argv)
{
    int error = PMPI_Init(argc, argv);
    PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return error;
}

int MPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win)
{
    puts_seen++;
    return PMPI_Put(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                    target_count, target_datatype, win);
}

int MPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                     int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    fetches_seen++;
    return PMPI_Fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp, op, win);
}

/* Only Wraith's own traffic could come here. */
int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    sends_seen++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

/* The sum would hang if the profiler's world held a ghost. */
int MPI_Finalize(void)
{
    PMPI_Allreduce(MPI_IN_PLACE, &puts_seen, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    dprintf(STDOUT_FILENO, "profile: %d ranks, %d puts in all, %d fetches, %d sends\n", ranks,
            puts_seen, fetches_seen, sends_seen);
    return PMPI_Finalize();
}
