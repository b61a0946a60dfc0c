/* Each rank prints its number, its host, the CPUs that it had when it was started, and how many
 * ranks MPI says share its memory. */
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char host[64] = "", list[8 * CPU_SETSIZE] = "";
    cpu_set_t cpus;
    if (gethostname(host, sizeof host - 1) != 0 || sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return 1;
    for (int cpu = 0, length = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            length += sprintf(list + length, "%s%d", length ? "," : "", cpu);
    int rank, neighbours;
    MPI_Comm node;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);
    dprintf(STDOUT_FILENO, "rank %d %s %s %d\n", rank, host, list, neighbours);
    MPI_Finalize();
    return 0;
}
