/* Wraith's extensions to MPI. A program needs none of them to be served. */
#ifndef WRAITH_H
#define WRAITH_H

/* The version and the regions need no MPI, so a plain C compiler may use them. */
#if !defined(__has_include)
#include <mpi.h>
#elif __has_include(<mpi.h>)
#include <mpi.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the library's version as "major.minor.patch". Callable at any time. */
const char *wraith_version(void);

/* Mark a region of the calling thread in WRAITH_TRACE, and do nothing without it. Regions nest, up
 * to 64 deep. The first 127 bytes of the name are copied. */
void wraith_region_begin(const char *name);
void wraith_region_end(void);

#if defined(MPI_VERSION) && MPI_VERSION >= 3

/* Extensions to one-sided communication; wraith(3) is their manual.
 *
 * They work on served windows, inside an epoch or outside one. Each returns MPI_SUCCESS, or calls
 * the window's error handler and returns an MPI error code. A call that writes returns once the
 * data has left: its buffer may be reused, and the data arrives with no further call by either
 * side. */

/* In place of a counter: a write that nothing counts. A flush completes it. */
#define WRAITH_NO_COUNTER (-1)
#define WRAITH_MAX_COUNTERS (1 << 20)

/* Sets `*served` to 1 if Wraith serves the window, and to 0 if it passes to the MPI library. */
int wraith_win_is_served(MPI_Win win, int *served);

/* Gives this rank `counters` counters, all at 0, in place of any it had. Collective. */
int wraith_win_set_counters(MPI_Win win, int counters);

/* MPI_Put and MPI_Accumulate, after which the target's `counter` rises by one. The data is visible
 * to the target before the counter is. A write of no elements counts too. */
int wraith_put_counted(const void *origin, int origin_count, MPI_Datatype origin_type, int target,
                       MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                       int counter, MPI_Win win);
int wraith_accumulate_counted(const void *origin, int origin_count, MPI_Datatype origin_type,
                              int target, MPI_Aint displacement, int target_count,
                              MPI_Datatype target_type, MPI_Op op, int counter, MPI_Win win);

/* A counted put to each of `ranks`, at its own displacement and on its own counter. The data
 * crosses the network once for each node. */
int wraith_put_multicast(const void *origin, int origin_count, MPI_Datatype origin_type,
                         int targets, const int ranks[], const MPI_Aint displacements[],
                         int target_count, MPI_Datatype target_type, const int counters[],
                         MPI_Win win);

/* These look at the calling rank's own counters. The "any" forms give the first position whose
 * counter has reached its value; `*index` is MPI_UNDEFINED if `count` is 0 or the test fails. */
int wraith_counter_wait(MPI_Win win, int counter, MPI_Count at_least);
int wraith_counter_test(MPI_Win win, int counter, MPI_Count at_least, int *reached);
int wraith_counter_waitany(MPI_Win win, int count, const int counters[], const MPI_Count at_least[],
                           int *index);
int wraith_counter_testany(MPI_Win win, int count, const int counters[], const MPI_Count at_least[],
                           int *index, int *reached);
int wraith_counter_read(MPI_Win win, int counter, MPI_Count *value);
int wraith_counter_reset(MPI_Win win, int counter);

/* A channel is a multicast or a counted accumulate that is checked and planned once. Each start
 * sends what `origin` then holds. The datatypes and arrays need not outlive the call that makes
 * it; freeing the window closes it, and wraith_channel_free is then all that it accepts. */
typedef int wraith_channel;
#define WRAITH_CHANNEL_NULL 0

int wraith_put_init(const void *origin, int origin_count, MPI_Datatype origin_type, int targets,
                    const int ranks[], const MPI_Aint displacements[], int target_count,
                    MPI_Datatype target_type, const int counters[], MPI_Win win,
                    wraith_channel *channel);
int wraith_accumulate_init(const void *origin, int origin_count, MPI_Datatype origin_type,
                           int target, MPI_Aint displacement, int target_count,
                           MPI_Datatype target_type, MPI_Op op, int counter, MPI_Win win,
                           wraith_channel *channel);
int wraith_channel_start(wraith_channel channel);
/* Small writes that are bound for one ghost share a message. */
int wraith_channel_startall(int count, const wraith_channel channels[]);
int wraith_channel_free(wraith_channel *channel);

/* Collectives that the ghosts carry out. Every rank of the window calls them in the same order,
 * and none waits for another. A rank's result lands at its `displacement` in its own window, and
 * then its `counter` rises by one. `type` is a predefined datatype.
 *
 * The reduction combines the ranks in a binary tree of their numbers, so its result has the same
 * bits in every run and on every layout of nodes. */
int wraith_allreduce_counted(const void *origin, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Aint displacement, int counter, MPI_Win win);
/* As MPI_Alltoall, with `count` elements for each rank, routed over a 2-D mesh of the nodes. */
int wraith_alltoall_counted(const void *origin, int count, MPI_Datatype type, MPI_Aint displacement,
                            int counter, MPI_Win win);

#endif

#ifdef __cplusplus
}
#endif

#endif
