/* Where the ranks of a communicator run. It is worked out once, and shared by all windows on it and
 * on its duplicates. */
#ifndef WIN_RANK_MAP_H
#define WIN_RANK_MAP_H

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>

struct rank_map {
    atomic_int references;
    MPI_Group group;
    int size;
    int *processes;     /* by rank */
    bool has_strangers; /* from another job; nothing below is then set */
    bool all_have_ghosts;
    int near_count, *near_ranks; /* those on this node, ascending */
};

/* `world` has the job's ranks, in order. */
void rank_map_start(MPI_Comm world);
void rank_map_stop(void);

/* Returns NULL unless `comm` is an intracommunicator. The rank map lasts as long as `comm`, or
 * until its last hold is released. The caller does not hold the global lock. */
struct rank_map *rank_map_of(MPI_Comm comm);

static inline struct rank_map *rank_map_hold(struct rank_map *rank_map)
{
    rank_map->references++;
    return rank_map;
}

void rank_map_release(struct rank_map *rank_map);

static inline bool rank_map_is_one_node(const struct rank_map *rank_map)
{
    return rank_map->near_count == rank_map->size;
}

#endif
