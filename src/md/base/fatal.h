/* Faults that the other ranks cannot be told of. This builds without MPI, as the kernels must. */
#ifndef MD_FATAL_H
#define MD_FATAL_H

/* A program of several ranks sets this, since not every launcher ends a job when one exits. */
extern void (*fatal_end_job)(void);

/* Prints the message and ends the job. */
__attribute__((format(printf, 1, 2), noreturn)) void die(const char *format, ...);

#endif
