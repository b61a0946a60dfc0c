/* Reading the program's MPI_Info objects, which may be MPI_INFO_NULL. */
#ifndef NODE_HINT_H
#define NODE_HINT_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* Ignores letter case and surrounding blanks. */
bool hint_is(MPI_Info info, const char *key, const char *value);

/* Returns 0 if the key is missing or holds no number. */
int64_t hint_number(MPI_Info info, const char *key);

#endif
