/* Prints the CPUs of the progress thread, once an OpenMP team has formed. */
#include "thread_view.h"

int main(int argc, char **argv)
{
    MPI_Request request;
    cpu_set_t cpus;
    int members = 0;
    MPI_Init(&argc, &argv);
#pragma omp parallel reduction(+ : members)
    members++;
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
    await_naps(3);
    sched_getaffinity((pid_t)progress_thread(), sizeof cpus, &cpus);
    printf("%d", members);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            printf(" %d", cpu);
    putchar('\n');
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
