/* Reading the program's MPI_Info objects, which may be MPI_INFO_NULL. */
#ifndef UTIL_INFO_H
#define UTIL_INFO_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* In lower case and without blanks. Empty if the key is missing. */
struct info_value {
    char text[64];
};
struct info_value info_read(MPI_Info info, const char *key);

bool info_is(MPI_Info info, const char *key, const char *value);

/* Returns the power of two that mpi_minimum_memory_alignment asks for, or 1. */
int64_t info_alignment(MPI_Info info);

#endif
