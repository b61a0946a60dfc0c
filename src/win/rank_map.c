#include "win/rank_map.h"

#include "job/job.h"
#include "stats/stats.h"
#include "util/base.h"
#include "util/log.h"

#include <stdlib.h>

static int keyval;

static int64_t bytes_of(const struct roster *roster)
{
    return roster->size * (int64_t)sizeof *roster->processes;
}

void roster_release(struct roster *roster)
{
    if (--roster->references > 0)
        return;
    tally_tables(-bytes_of(roster));
    PMPI_Group_free(&roster->group);
    free(roster->near_ranks);
    free(roster->processes);
    free(roster);
}

static int forget(MPI_Comm comm, int key, void *roster, void *state)
{
    (void)comm, (void)key, (void)state;
    roster_release(roster);
    return MPI_SUCCESS;
}

static int share(MPI_Comm comm, int key, void *state, void *roster, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state;
    *(struct roster **)copy = roster_hold(roster);
    *copied = true;
    return MPI_SUCCESS;
}

void roster_stop(void)
{
    PMPI_Comm_free_keyval(&keyval);
}

static void survey(struct roster *roster)
{
    roster->near_ranks = allocate_or_die(job_node_of(job.self)->size, sizeof *roster->near_ranks);
    roster->all_have_ghosts = true;
    for (int rank = 0; rank < roster->size; rank++) {
        int process = roster->processes[rank];
        if (process == MPI_UNDEFINED) {
            roster->has_strangers = true;
            break;
        }
        roster->all_have_ghosts &= job.processes[process].ghost != NO_PROCESS;
        if (job_shares_node(process))
            roster->near_ranks[roster->near_count++] = rank;
    }
}

static struct roster *enrol(MPI_Comm comm, bool is_world)
{
    struct roster *roster = allocate_or_die(1, sizeof *roster);
    PMPI_Comm_group(comm, &roster->group);
    PMPI_Comm_size(comm, &roster->size);
    if (is_world) {
        roster->processes = allocate_or_die(job.ranks, sizeof *roster->processes);
        for (int process = 0; process < job.size; process++)
            if (!job_is_ghost(process))
                roster->processes[job.processes[process].rank] = process;
    } else {
        job_translate(roster->group, roster->size, job.group, &roster->processes);
    }
    survey(roster);
    tally_tables(bytes_of(roster));
    PMPI_Comm_set_attr(comm, keyval, roster_hold(roster));
    return roster;
}

/* The world and its duplicates need no translation by the host, which may take quadratic time. */
void roster_start(MPI_Comm world)
{
    PMPI_Comm_create_keyval(share, forget, &keyval, NULL);
    enrol(world, true);
}

struct roster *roster_of(MPI_Comm comm)
{
    int inter = 1, found;
    if (comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) || inter)
        return NULL;
    struct roster *roster;
    PMPI_Comm_get_attr(comm, keyval, &roster, &found);
    return found ? roster : enrol(comm, false);
}
