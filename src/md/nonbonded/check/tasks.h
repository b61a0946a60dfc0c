/* The two jobs of wraith-md-kernels. Each takes names for driver_open and prints a table. */
#ifndef MD_NONBONDED_CHECK_TASKS_H
#define MD_NONBONDED_CHECK_TASKS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_KERNELS = 8 };

/* True if every kernel agrees with the reference kernel, and that with its own energy. */
bool check_kernels(int count, const char *const *names, uint64_t seed);

void bench_kernels(int count, const char *const *names, uint64_t seed);

#endif
