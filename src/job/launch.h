/* How this process was started: what the launcher and wraith-run say, and whether it was from
 * inside another job.
 *
 * wraith-run sets WRAITH_LAUNCH to "RANKS:PROCESSES:PROCESS:PID:SEEN:REPORT:SUMMARY:TRACE:" in each
 * process. All those of a nested job inherit the same PROCESS, so it cannot fit them all. SEEN has
 * ",NAME=VALUE" for variables that launchers set, as that process saw them. */
#ifndef JOB_LAUNCH_H
#define JOB_LAUNCH_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Its arguments are the number of processes, the size of the world and the advice below. */
#define LAUNCH_SPLIT_JOB                                                                           \
    "wraith-run started %d processes, but MPI sees a job of %d: the launcher does not fit the "    \
    "program's MPI. Name that MPI's own with --launcher, or give srun another --mpi.%s"

/* Returns NULL unless the job has fallen apart. A script shows as a parent, or by what it unset. */
static inline const char *launch_split_advice(int processes, int size, bool is_direct,
                                              bool is_as_seen)
{
    if (size == 1 && processes > 1 && is_direct != is_as_seen)
        return " If a script means to run this program alone, it must unset PMI*, OMPI_* and "
               "SLURM_* for it, and neither exec it nor end with it.";
    if (is_direct && size != processes)
        return "";
    return NULL;
}

/* Before MPI starts: whether the variables in SEEN are unchanged. Another launcher would have set
 * some, and a script that means to run a program alone has unset some. */
static inline bool launch_is_as_seen(const char *seen)
{
    char name[32];
    for (int length; sscanf(seen, ",%31[A-Z_]%n", name, &length) == 1 && seen[length] == '=';) {
        const char *then = seen + length + 1, *now = getenv(name);
        seen = then + strcspn(then, ",:");
        size_t size = (size_t)(seen - then);
        if (now ? strlen(now) != size || strncmp(now, then, size) != 0 : size > 0)
            return false;
    }
    return true;
}

struct launch {
    int ranks, processes;          /* that wraith-run started, or 0 */
    int process;                   /* which of them we are, or descend from; -1 if unknown */
    bool is_direct;                /* we are that process itself */
    bool is_as_seen;               /* see launch_is_as_seen */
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

/* Whether MPI talks to Slurm's PMI-2 server, which takes one start from each process. */
bool launch_has_slurms_pmi(void);

/* In process 0: says that ghosts have taken processes, if nobody asked for that. */
void launch_tell_of_ghosts(void);

/* Whether every process is known to be starting Wraith, or to be watched by one that is. */
bool launch_has_wraith_everywhere(int size);

#endif
