/* How this process was started: what the launcher and wraith-run say, and whether it was from
 * inside another job.
 *
 * wraith-run sets WRAITH_LAUNCH to "RANKS:PROCESSES:PROCESS:PID:REPORT:SUMMARY:TRACE:" in each
 * process. All those of a nested job inherit the same PROCESS, so it cannot fit them all. */
#ifndef JOB_LAUNCH_H
#define JOB_LAUNCH_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* The message for a job that has fallen apart. */
#define LAUNCH_SPLIT_JOB                                                                           \
    "wraith-run started %d processes, but MPI sees a job of %d: the launcher does not fit the "    \
    "program's MPI. Name that MPI's own with --launcher, or give srun another --mpi."

/* Behind a script, that may be so, or the script may have meant to run a program alone. */
#define LAUNCH_LONE_PROCESS                                                                        \
    "wraith-run started %d processes, but this program is an MPI job of one. If it should not "    \
    "be, the launcher does not fit its MPI: name that MPI's own with --launcher, or give srun "    \
    "another --mpi."

/* For a program that has not been started directly. A launcher may have been asked for one. */
static inline bool launch_is_unexpectedly_alone(int size, int processes)
{
    const char *sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        const char *value = getenv(sizes[i]);
        if (value && strcmp(value, "1") == 0)
            return false;
    }
    return size == 1 && processes > 1;
}

struct launch {
    int ranks, processes;          /* that wraith-run started, or 0 */
    int process;                   /* which of them we are, or descend from; -1 if unknown */
    bool is_direct;                /* we are that process itself */
    int local_process, local_size; /* on the launcher's node; the size is 0 if unknown */
    bool has_outer_rank;           /* an ancestor has started MPI under Wraith */
    bool is_inherited; /* nobody asked for Wraith in this job, or left room for ghosts */
};

extern struct launch launch;

/* Fills `launch`, and drops the settings that name an outer job's files. */
void launch_read(void);

/* Before MPI starts: marks this process as part of a job, for its neighbours and its descendants,
 * and takes Wraith and the job's files out of the environment that those will get. */
void launch_announce(void);

/* Whether this process shows that its job is a nested one. Others of the job may not. */
bool launch_is_nested(int process, int size);

/* Ends the process if the launcher and the MPI library have not made one job of what wraith-run
 * started. `size` is that of the MPI library's world. */
void launch_refuse_split_job(int size);

/* In process 0: says that ghosts have taken processes, if nobody asked for that. */
void launch_tell_of_ghosts(void);

/* Whether every process is known to be starting Wraith, or to be watched by one that is. */
bool launch_has_wraith_everywhere(int size);

#endif
