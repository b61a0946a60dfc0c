#include "machine.h"

#include <cblas.h>
#include <ga-mpi.h>
#include <ga.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "failure.h"
#include "runtime.h"

static cpu_set_t cpus;

void machine_note_cpus(void)
{
    /* A launcher that binds each rank may give a ghost any CPU that it has itself. */
    cpu_set_t launcher;
    sched_getaffinity(0, sizeof cpus, &cpus);
    if (sched_getaffinity(getppid(), sizeof launcher, &launcher) == 0)
        CPU_OR(&cpus, &cpus, &launcher);
}

static double available_bytes(void)
{
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/proc/meminfo", "r");
    if (!file)
        return bytes;
    static const char key[] = "MemAvailable:";
    for (char line[128]; fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = 1024 * strtod(line + strlen(key), NULL);
    fclose(file);
    return bytes;
}

/* By name, because simulated nodes share their host's cores and memory. */
static MPI_Comm split_by_host(MPI_Comm world, int ranks)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, HOST_NAME_MAX);
    char(*names)[sizeof name] = allocate(ranks, sizeof name);
    MPI_Allgather(name, sizeof name, MPI_CHAR, names, sizeof name, MPI_CHAR, world);
    int first = 0;
    while (strcmp(names[first], name) != 0)
        first++;
    free(names);
    MPI_Comm host;
    MPI_Comm_split(world, first, 0, &host);
    return host;
}

/* A node's first rank answers for its ghosts, and for the processes that Global Arrays' MPI-PR
 * runtime keeps to itself. */
static int own_helpers(MPI_Comm world, int ranks)
{
    MPI_Comm node;
    int node_rank, node_ranks, processes;
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &node_rank);
    MPI_Comm_size(node, &node_ranks);
    MPI_Comm_free(&node);
    MPI_Comm_size(MPI_COMM_WORLD, &processes);
    int nodes = node_rank == 0, helpers = runtime_has_progress_thread();
    MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, world);
    if (node_rank == 0)
        helpers += runtime_ghosts(node_ranks) + (processes - ranks) / nodes;
    return helpers;
}

struct machine machine_survey(void)
{
    struct machine machine = {.ranks = GA_Nnodes(), .threads = openblas_get_num_threads()};
    MPI_Comm world = GA_MPI_Comm(), host = split_by_host(world, machine.ranks);
    int host_rank, host_ranks;
    MPI_Comm_rank(host, &host_rank);
    MPI_Comm_size(host, &host_ranks);

    int helpers = own_helpers(world, machine.ranks), runnable = machine.threads + helpers;
    MPI_Allreduce(MPI_IN_PLACE, &runnable, 1, MPI_INT, MPI_SUM, host);
    MPI_Allreduce(MPI_IN_PLACE, &cpus, sizeof cpus, MPI_BYTE, MPI_BOR, host);
    MPI_Comm_free(&host);

    /* The set is empty on a host with more than CPU_SETSIZE CPUs. */
    int available = CPU_COUNT(&cpus) ? CPU_COUNT(&cpus) : (int)sysconf(_SC_NPROCESSORS_ONLN);
    int cores = host_rank == 0 ? MIN(available, runnable) : 0;
    double bytes = available_bytes() / host_ranks;
    MPI_Allreduce(&helpers, &machine.helpers, 1, MPI_INT, MPI_SUM, world);
    MPI_Allreduce(&cores, &machine.cores, 1, MPI_INT, MPI_SUM, world);
    MPI_Allreduce(&bytes, &machine.bytes_per_rank, 1, MPI_DOUBLE, MPI_MIN, world);
    return machine;
}
