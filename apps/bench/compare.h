/* wraith-bench compare: the benchmarks with and without Wraith, side by side. */
#ifndef BENCH_COMPARE_H
#define BENCH_COMPARE_H

#include "options.h"

/* Launches this executable through the wraith-run beside it, and prints the figures. Returns an
 * exit status. The caller must not have initialised MPI. */
int compare_run(const struct options *options);

#endif
