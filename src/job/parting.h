/* Parts two waiting ranks that have come to share a CPU.
 *
 * A ghost without a core drives unbound ranks from one CPU to another. Linux then takes tens of
 * milliseconds to move one of two that yield to each other, though the CPU that it left is idle.
 * Meanwhile each message between them waits for a yield. */
#ifndef JOB_PARTING_H
#define JOB_PARTING_H

/* Both are for a rank with one thread in MPI. The first is called now and then in each wait. */
void parting_note_cpu(void);

/* Yields. If somebody keeps taking the turn, the caller goes back to the CPU that it came from. */
void parting_yield(void);

#endif
