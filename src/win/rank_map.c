#include "win/rank_map.h"

#include "job/job.h"
#include "stats/stats.h"
#include "util/log.h"

#include <stdlib.h>

static int keyval;

static int64_t bytes_of(const struct rank_map *rank_map)
{
    return rank_map->size * (int64_t)sizeof *rank_map->processes;
}

void rank_map_release(struct rank_map *rank_map)
{
    if (--rank_map->references > 0)
        return;
    stats_tables(-bytes_of(rank_map));
    PMPI_Group_free(&rank_map->group);
    free(rank_map->near_ranks);
    free(rank_map->processes);
    free(rank_map);
}

static int forget(MPI_Comm comm, int key, void *rank_map, void *state)
{
    (void)comm, (void)key, (void)state;
    rank_map_release(rank_map);
    return MPI_SUCCESS;
}

static int share(MPI_Comm comm, int key, void *state, void *rank_map, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state;
    *(struct rank_map **)copy = rank_map_hold(rank_map);
    *copied = true;
    return MPI_SUCCESS;
}

void rank_map_stop(void)
{
    PMPI_Comm_free_keyval(&keyval);
}

static void survey(struct rank_map *rank_map)
{
    rank_map->near_ranks =
        allocate_or_die(job_node_of(job.self)->size, sizeof *rank_map->near_ranks);
    rank_map->all_have_ghosts = true;
    for (int rank = 0; rank < rank_map->size; rank++) {
        int process = rank_map->processes[rank];
        if (process == MPI_UNDEFINED) {
            rank_map->has_strangers = true;
            break;
        }
        rank_map->all_have_ghosts &= job.processes[process].ghost != NO_PROCESS;
        if (job_shares_node(process))
            rank_map->near_ranks[rank_map->near_count++] = rank;
    }
}

static struct rank_map *enrol(MPI_Comm comm, bool is_world)
{
    struct rank_map *rank_map = allocate_or_die(1, sizeof *rank_map);
    PMPI_Comm_group(comm, &rank_map->group);
    PMPI_Comm_size(comm, &rank_map->size);
    if (is_world) {
        rank_map->processes = allocate_or_die(job.ranks, sizeof *rank_map->processes);
        for (int process = 0; process < job.size; process++)
            if (!job_is_ghost(process))
                rank_map->processes[job.processes[process].rank] = process;
    } else {
        job_translate(rank_map->group, rank_map->size, job.group, &rank_map->processes);
    }
    survey(rank_map);
    stats_tables(bytes_of(rank_map));
    PMPI_Comm_set_attr(comm, keyval, rank_map_hold(rank_map));
    return rank_map;
}

/* The world and its duplicates need no translation by the MPI library, which may take quadratic
 * time. */
void rank_map_start(MPI_Comm world)
{
    PMPI_Comm_create_keyval(share, forget, &keyval, NULL);
    enrol(world, true);
}

struct rank_map *rank_map_of(MPI_Comm comm)
{
    int inter = 1, found;
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) || inter)
        return NULL;
    struct rank_map *rank_map;
    PMPI_Comm_get_attr(comm, keyval, &rank_map, &found);
    return found ? rank_map : enrol(comm, false);
}
