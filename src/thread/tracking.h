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
    TRAIT_REDUCES = 8,      /* when it is started */
};

/* Until this is called, at start-up, requests are only counted. */
void tracking_enable(void);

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

/* Stands for PMPI_Startall, or for PMPI_Start. */
int tracking_start(int count, MPI_Request *requests, bool is_all);

/* One call that may complete or free requests. */
struct completion {
    int count;
    const MPI_Request *requests;
    bool *vetoes; /* whether each holds one, or NULL if none does */
};

extern struct tracking_counts {
    atomic_int persistent, vetoing;
} tracking_counts __attribute__((visibility("hidden")));

bool *tracking_take_vetoes(int count, const MPI_Request *requests);
void tracking_return_vetoes(int count, const MPI_Request *requests, bool *vetoes);
void tracking_deactivate(int count, const MPI_Request *requests, const int *indices);

/* Before the call. */
ALWAYS_INLINE struct completion tracking_begin(int count, const MPI_Request *requests)
{
    count = requests && count > 0 ? count : 0;
    bool *vetoes =
        __builtin_expect(tracking_counts.vetoing, 0) ? tracking_take_vetoes(count, requests) : NULL;
    return (struct completion){count, requests, vetoes};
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
    if (completion->vetoes)
        tracking_return_vetoes(completion->count, completion->requests, completion->vetoes);
}

/* Stands for PMPI_Request_free. */
int tracking_free(MPI_Request *request);

#endif
