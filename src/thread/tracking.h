/* Follows the program's requests from their start to their completion. Most are only counted.
 * Callers hold the native lock, and not the global one. */
#ifndef THREAD_TRACKING_H
#define THREAD_TRACKING_H

#include "thread/demand.h"

#include <mpi.h>

enum trait {
    TRAIT_PERSISTENT = 1,
    TRAIT_BUFFERED = 2,     /* its message outlasts it */
    TRAIT_OWN_OPERATOR = 4, /* any poll may run the program's function, so it holds a veto */
    TRAIT_FILE = 8,         /* collective file I/O, which may move only while it is itself tested */
};

/* Before a collective that reduces with `op`. Returns its traits, and has taken their veto. */
unsigned tracking_begin_reduction(MPI_Op op);

/* After one that blocks. Returns `error`. */
int tracking_end_reduction(int error, unsigned traits);

void tracking_add_special(int error, const MPI_Request *request, unsigned traits);

/* After a call that makes a request. Returns `error`. */
ALWAYS_INLINE int tracking_add(int error, const MPI_Request *request, unsigned traits)
{
    if (traits)
        tracking_add_special(error, request, traits);
    else if (!error)
        demand_add(&demand.requests, 1);
    return error;
}

/* Before persistent requests are started. */
void tracking_start(int count, const MPI_Request *requests);

/* One call that may complete or free requests. */
struct completion {
    int count;
    const MPI_Request *requests;
    uint64_t *taken; /* what we knew of each, or NULL if none is special */
};

extern struct tracking_counts {
    atomic_int persistent, special;
} tracking_counts __attribute__((visibility("hidden")));

uint64_t *tracking_take_special(int count, const MPI_Request *requests, int *error);
void tracking_return_special(int count, const MPI_Request *requests, uint64_t *taken);
void tracking_deactivate(int count, const MPI_Request *requests, const int *indices);

/* Before the call. Returns an error that the progress thread met, which the call is then to raise
 * instead of being made. */
ALWAYS_INLINE int tracking_begin(struct completion *completion, int count,
                                 const MPI_Request *requests)
{
    *completion = (struct completion){requests && count > 0 ? count : 0, requests, NULL};
    if (__builtin_expect(!tracking_counts.special, 1))
        return MPI_SUCCESS;
    int error = MPI_SUCCESS;
    completion->taken = tracking_take_special(completion->count, requests, &error);
    return error;
}

ALWAYS_INLINE int tracking_count_live(const struct completion *completion)
{
    int live = 0;
    for (int i = 0; i < completion->count; i++)
        live += completion->requests[i] != MPI_REQUEST_NULL;
    return live;
}

/* After the call, which has freed `freed` requests. It has completed `done`, which `indices`
 * lists, or is NULL if they are the first. */
ALWAYS_INLINE void tracking_end(const struct completion *completion, int freed, int done,
                                const int *indices)
{
    if (freed)
        demand_add(&demand.requests, -freed);
    if (done > freed && tracking_counts.persistent)
        tracking_deactivate(done, completion->requests, indices);
    if (completion->taken)
        tracking_return_special(completion->count, completion->requests, completion->taken);
}

/* Stands for PMPI_Request_free. */
int tracking_free(MPI_Request *request);

/* For the progress thread, during its turn: lists up to `most` file requests that are to be tested,
 * and keeps an error that one of them gave. */
int tracking_list_files(MPI_Request *requests, int most);
void tracking_hold_error(MPI_Request request, int error);

#endif
