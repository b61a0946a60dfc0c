/* An error is described where it is found, agreed on by all ranks, and printed once by main. */
#ifndef MD_FAILURE_H
#define MD_FAILURE_H

#include <mpi.h>
#include <stdbool.h>

extern char failure[1024];

/* Sets `failure` and returns false. An argument may be `failure` itself. */
__attribute__((format(printf, 1, 2))) bool fail(const char *format, ...);

/* Collective. Returns true if `ok` holds on every rank. Otherwise every rank's `failure` becomes
 * that of the first rank that failed. */
bool failure_agree(bool ok, MPI_Comm comm);

#endif
