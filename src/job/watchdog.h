/* Ends the job when a process of this node has gone without MPI_Finalize.
 *
 * Most launchers do that themselves. Under one that does not, such as srun without
 * --kill-on-bad-exit, a ghost would keep the job alive after its last rank. */
#ifndef JOB_WATCHDOG_H
#define JOB_WATCHDOG_H

void watchdog_start(void);
void watchdog_stop(void);

/* For a process that has nothing to do. Any thread may call it, and as often as it likes. */
void watchdog_check(void);

#endif
