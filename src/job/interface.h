/* Chooses the network on which the job's bells are rung. */
#ifndef JOB_INTERFACE_H
#define JOB_INTERFACE_H

/* Collective over all processes, before any bell is opened. Each host gets an address at which a
 * ring from another host has arrived. If there is none it says so, and its sleepers wake by timer.
 */
void interface_choose(void);

#endif
