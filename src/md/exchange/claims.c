#include "md/exchange/claims.h"

#include "md/base/collective.h"
#include "md/base/memory.h"
#include "md/exchange/backend.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A claim takes at most one part in so many of what is left. */
enum { PARTS = 4 };

struct counter {
    _Alignas(64) _Atomic int64_t taken;
};

/* Both counts only rise. A rank that is a round behind therefore finds its pool empty, and cannot
 * take from the next. */
struct pool {
    struct counter *counter; /* in the memory of the lower rank */
    int64_t offered;
};

struct claims {
    MPI_Comm node;
    MPI_Win window;
    int count, *ranks;
    struct pool *pools;
};

/* Some of an MPI's transports have no shared windows, which is no reason to stop. */
static bool open_window(struct claims *claims)
{
    size_t bytes = exchange_whole_pages((claims->count + 1) * sizeof(struct counter));
    void *own;
    MPI_Comm_set_errhandler(claims->node, MPI_ERRORS_RETURN);
    int opened = MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, claims->node, &own,
                                         &claims->window) == MPI_SUCCESS;
    MPI_Comm_set_errhandler(claims->node, MPI_ERRORS_ARE_FATAL);
    collective_reduce(&opened, 1, MPI_INT, MPI_MIN, claims->node);
    return opened;
}

/* MPI need not start a window on a cache line. */
static struct counter *counters_of(const struct claims *claims, int peer)
{
    MPI_Aint bytes;
    int unit;
    char *base;
    MPI_Win_shared_query(claims->window, peer, &bytes, &unit, &base);
    return (struct counter *)(base + -(uintptr_t)base % sizeof(struct counter));
}

static void find_pools(struct claims *claims)
{
    int own;
    MPI_Comm_rank(claims->node, &own);
    claims->pools = allocate(claims->count, sizeof *claims->pools);
    for (int peer = 0; peer < claims->count; peer++) {
        claims->pools[peer].counter =
            peer < own ? counters_of(claims, peer) + own : counters_of(claims, own) + peer;
        if (peer >= own)
            atomic_store(&claims->pools[peer].counter->taken, 0);
    }
}

struct claims *claims_create(MPI_Comm comm)
{
    struct claims *claims = allocate(1, sizeof *claims);
    int rank;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &claims->node);
    MPI_Comm_size(claims->node, &claims->count);
    if (claims->count == 1 || !open_window(claims)) {
        MPI_Comm_free(&claims->node);
        free(claims);
        return NULL;
    }
    find_pools(claims);
    /* This is also the barrier after which the counters are known to be 0. */
    claims->ranks = allocate(claims->count, sizeof *claims->ranks);
    MPI_Request request;
    MPI_Iallgather(&rank, 1, MPI_INT, claims->ranks, 1, MPI_INT, claims->node, &request);
    collective_wait(&request);
    return claims;
}

void claims_destroy(struct claims *claims)
{
    if (!claims)
        return;
    collective_barrier(claims->node);
    MPI_Win_free(&claims->window);
    MPI_Comm_free(&claims->node);
    free(claims->pools);
    free(claims->ranks);
    free(claims);
}

int claims_peers(const struct claims *claims, const int **ranks)
{
    *ranks = claims ? claims->ranks : NULL;
    return claims ? claims->count : 0;
}

void claims_offer(struct claims *claims, int peer, int count)
{
    claims->pools[peer].offered += count;
}

/* A claim passes no data, so it needs no ordering. */
int claims_take(struct claims *claims, int peer, int least, int most)
{
    struct pool *pool = &claims->pools[peer];
    int64_t taken = atomic_load_explicit(&pool->counter->taken, memory_order_relaxed);
    while (taken < pool->offered) {
        int left = (int)(pool->offered - taken);
        int count = left / PARTS < least ? least : left / PARTS > most ? most : left / PARTS;
        count = count < left ? count : left;
        if (atomic_compare_exchange_weak_explicit(&pool->counter->taken, &taken, taken + count,
                                                  memory_order_relaxed, memory_order_relaxed))
            return count;
    }
    return 0;
}
