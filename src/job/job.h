/* The job's processes: which share a node, and which are ghosts.
 *
 * A "process" is a rank of the MPI library's real world. A "rank" is one of the world that the
 * program sees. Start-up fills `job`, and until shutdown nothing changes it, so any thread may read
 * it. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { NO_PROCESS = -1 };

/* Tags on `job.everyone`. Those from JOB_TAG_FIRST_FREE up belong to the ghosts' protocol. */
enum {
    JOB_TAG_UNUSED,
    JOB_TAG_PLACEMENT,
    JOB_TAG_PLAN,
    JOB_TAG_RECORDS,
    JOB_TAG_PARTITIONS,
    JOB_TAG_FIRST_FREE
};

/* Every MPI has tags up to here. */
enum { JOB_TAG_LAST = 32767 };

struct process {
    int node;
    int machine; /* the lowest process that runs on the same kernel, and so on the same cores */
    int rank;    /* NO_PROCESS for a ghost */
    int ghost;   /* the process that serves this one's windows, or NO_PROCESS */
    int index;   /* among the processes of its node, of which the ghosts are the last */
    int pid;
    int arena_fd;
};

struct node {
    int size, ghosts;
    int first_ghost; /* in `job.ghosts` */
};

struct job {
    bool active; /* between start-up and shutdown, unless disabled */
    int self;
    int size;
    int ranks;
    int nodes;
    bool one_host, one_machine;
    int host_leader, host_size; /* the first and the number of those that we can see in /proc */
    bool wants_report, wants_trace;
    bool oversubscribed;       /* this machine has more of our processes than cores */
    bool is_crowded;           /* even without its ghosts; a ghost counts them */
    bool is_full;              /* it has no fewer computing threads than the ranks have CPUs */
    struct process *processes; /* outlasts the shutdown, for later sessions */
    struct node *node_table;
    int *ghosts;       /* their processes, node by node */
    MPI_Comm everyone; /* private; all processes */
    MPI_Comm users;    /* private; the program's ranks. MPI_COMM_NULL in a ghost */
    MPI_Comm alone;    /* private; this process. Returns its errors */
    MPI_Group group;   /* of `everyone` */
};

extern struct job job;

static inline bool job_is_ghost(int process)
{
    return job.processes[process].rank == NO_PROCESS;
}

static inline const struct node *job_node_of(int process)
{
    return &job.node_table[job.processes[process].node];
}

/* It is always a rank. */
static inline int job_first_process(int node)
{
    int process = 0;
    while (job.processes[process].node != node)
        process++;
    return process;
}

/* Returns a ghost's position in `job.ghosts`. */
static inline int job_ghost_number(int ghost)
{
    const struct node *node = job_node_of(ghost);
    return node->first_ghost + job.processes[ghost].index - (node->size - node->ghosts);
}

static inline bool job_on_one_node(int process, int other)
{
    return job.processes[process].node == job.processes[other].node;
}

static inline bool job_shares_node(int process)
{
    return job_on_one_node(process, job.self);
}

/* Sets `ranks` to the rank in `into`, or MPI_UNDEFINED, of each of the group's `size` members. The
 * caller frees it, even after an error. */
int job_translate(MPI_Group group, int size, MPI_Group into, int **ranks);

/* Whether this is an intracommunicator within the job. On any other we must add no collective call,
 * since its other processes may run without us. */
bool job_holds_all_of(MPI_Comm comm);
bool job_holds_group(MPI_Group group);

/* Returns the rank in the group of its first member that belongs to this job. */
int job_first_member(MPI_Group group);

#endif
