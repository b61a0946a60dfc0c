/* An error is described where it is found, agreed on by all ranks, and printed once by main. */
#ifndef MD_FAILURE_H
#define MD_FAILURE_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

extern char failure[1024];

/* Sets `failure` and returns false. An argument may be `failure` itself. */
__attribute__((format(printf, 1, 2))) bool fail(const char *format, ...);

/* Collective. Returns true if `ok` holds on every rank. Otherwise every rank's `failure` becomes
 * that of the first rank that failed. */
bool failure_agree(bool ok, MPI_Comm comm);

/* Prints the message and ends the job, for a fault that the other ranks cannot be told of. */
__attribute__((format(printf, 1, 2), noreturn)) void die(const char *format, ...);

/* Zeroed memory on a 64-byte boundary, for free(). Never NULL: ends the job if there is none. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

/* Makes room for `needed` elements in an array that has `*capacity`, and returns it. The old
 * elements are kept, the new ones are zero, and the alignment is allocate's. */
__attribute__((returns_nonnull)) void *reserve(void *array, size_t *capacity, size_t needed,
                                               size_t size);

#endif
