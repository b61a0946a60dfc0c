/* Finds out where the job's processes run, and which are to be ghosts. */
#ifndef JOB_STARTUP_H
#define JOB_STARTUP_H

#include <mpi.h>

/* Collective over `world`. Fills `job`. If `problem` is not NULL on any process, the settings
 * disagree, or the ranks are not those that wraith-run promised, it prints the cause and ends the
 * job. */
void job_start(MPI_Comm world, int arena_fd, const char *problem);
void job_stop(void);

#endif
