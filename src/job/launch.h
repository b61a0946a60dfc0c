/* How this process was started: what the launcher and wraith-run say, and whether it was from
 * inside another job.
 *
 * wraith-run sets WRAITH_LAUNCH to "RANKS:PROCESSES:PROCESS:REPORT:SUMMARY:TRACE:" in each process.
 * All those of a nested job inherit the same PROCESS, so it cannot fit them all. */
#ifndef JOB_LAUNCH_H
#define JOB_LAUNCH_H

#include <stdbool.h>

struct launch {
    int ranks, processes;          /* that wraith-run started, or 0 */
    int process;                   /* which of them we are, or descend from; -1 if unknown */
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

/* Whether every process is known to be starting Wraith, or to be watched by one that is. */
bool launch_has_wraith_everywhere(int size);

#endif
