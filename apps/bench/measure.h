/* Clocks, samples and memory for the benchmarks. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stddef.h>

/* Seconds on a monotonic clock. Unlike MPI_Wtime it cannot give the MPI a chance to progress. */
double measure_now(void);

/* Holds on to the core, without calling MPI, until `seconds` have passed. */
void measure_spin(double seconds);

/* Computes, without calling MPI, until this thread has had `seconds` of a core. Returns the time
 * that it had, so time lost to a ghost or a progress thread never counts as work. */
double measure_compute(double seconds);

/* Sorts the samples, of which there is at least one, and returns their median. */
double measure_median(double *samples, int count);

/* Collective. Every rank calls step(context, 0), step(context, 1) and so on, equally often, for
 * about `seconds`. Returns, on rank 0, the median over batches of the seconds that a step took. */
double measure_collective(void (*step)(void *context, long index), void *context, double seconds);

/* Collective. The same for up to 4 methods, which take turns so that a change in the machine's
 * speed reaches them alike. Each gets about `seconds`, and its figure in `results`. */
void measure_in_turn(void (*step)(void *context, int method), void *context, int methods,
                     double seconds, double results[]);

/* Rounds up to whole pages. */
size_t measure_pages(size_t bytes);

/* Returns zeroed, page-aligned memory for free(), or ends the job. */
void *measure_allocate(size_t bytes);

#endif
