/* Where the ranks of a communicator run. It is worked out once, and shared by all windows on it and
 * on its duplicates. */
#ifndef WIN_RANK_MAP_H
#define WIN_RANK_MAP_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

struct roster {
    atomic_int references;
    MPI_Group group;
    int size;
    int *processes;     /* by rank */
    bool has_strangers; /* from another job; nothing below is then set */
    bool all_have_ghosts;
    int near_count, *near_ranks; /* those on this node, ascending */
};

/* `world` has the job's ranks, in order. */
void roster_start(MPI_Comm world);
void roster_stop(void);

/* Returns NULL unless `comm` is an intracommunicator. The roster lasts as long as `comm`, or until
 * its last hold is released. The caller does not hold the guard. */
struct roster *roster_of(MPI_Comm comm);

static inline struct roster *roster_hold(struct roster *roster)
{
    roster->references++;
    return roster;
}

void roster_release(struct roster *roster);

static inline bool roster_is_one_node(const struct roster *roster)
{
    return roster->near_count == roster->size;
}

#endif
