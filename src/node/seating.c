#include "node/seating.h"

#include "node/log.h"

#include <stdlib.h>

/* Claims a core or hardware thread that `allowed` reaches and that nobody has any part of.
 * Ranks search from the bottom and ghosts from the top, as the ghosts are the last processes. */
static hwloc_obj_t claim(hwloc_topology_t topology, hwloc_obj_type_t type, bool from_top,
                         hwloc_const_bitmap_t allowed, hwloc_bitmap_t taken)
{
    int depth = hwloc_get_type_or_below_depth(topology, type);
    unsigned count = hwloc_get_nbobjs_by_depth(topology, depth);
    for (unsigned i = 0; i < count; i++) {
        hwloc_obj_t place = hwloc_get_obj_by_depth(topology, depth, from_top ? count - 1 - i : i);
        if (!hwloc_bitmap_intersects(place->cpuset, allowed) ||
            hwloc_bitmap_intersects(place->cpuset, taken))
            continue;
        int cpu = hwloc_bitmap_first(place->cpuset);
        while (!hwloc_bitmap_isset(allowed, cpu))
            cpu = hwloc_bitmap_next(place->cpuset, cpu);
        hwloc_bitmap_set(taken, cpu);
        return place;
    }
    return NULL;
}

static bool seat_rank(hwloc_topology_t topology, const struct seat *rank, hwloc_bitmap_t taken)
{
    for (int thread = 0; thread < rank->threads; thread++)
        if (!claim(topology, HWLOC_OBJ_CORE, false, rank->cpus, taken) &&
            !claim(topology, HWLOC_OBJ_PU, false, rank->cpus, taken))
            return false;
    return true;
}

static bool seat_ghost(hwloc_topology_t topology, struct seat *ghost, hwloc_bitmap_t taken)
{
    hwloc_obj_t place = claim(topology, HWLOC_OBJ_CORE, true, ghost->cpus, taken);
    ghost->kind = SEAT_CORE;
    if (!place) {
        place = claim(topology, HWLOC_OBJ_PU, true, ghost->cpus, taken);
        ghost->kind = place ? SEAT_THREAD : SEAT_SHARED;
    }
    if (place)
        hwloc_bitmap_and(ghost->cpus, ghost->cpus, place->cpuset);
    return place != NULL;
}

/* Ranks choose before ghosts, and whoever has the fewest choices goes first. */
static int by_turn(const void *left, const void *right)
{
    const struct seat *a = *(struct seat *const *)left, *b = *(struct seat *const *)right;
    if (!a->threads != !b->threads)
        return a->threads ? -1 : 1;
    int difference = hwloc_bitmap_weight(a->cpus) - hwloc_bitmap_weight(b->cpus);
    return difference ? difference : (int)(a - b);
}

bool seating_plan(hwloc_topology_t topology, struct seat *seats, int count)
{
    struct seat **turns = allocate_or_die(count, sizeof(struct seat *));
    for (int i = 0; i < count; i++)
        turns[i] = &seats[i];
    qsort(turns, count, sizeof(struct seat *), by_turn);

    hwloc_bitmap_t taken = hwloc_bitmap_alloc();
    bool crowded = false;
    for (int i = 0; i < count; i++)
        crowded |= !(turns[i]->threads ? seat_rank(topology, turns[i], taken)
                                       : seat_ghost(topology, turns[i], taken));
    hwloc_bitmap_free(taken);
    free(turns);
    return crowded;
}
