#include "redirect/credits.h"

#include "util/log.h"
#include "wire/staging.h"

#include <stdlib.h>

/* A ghost must hold whatever all origins may send it, so each one's share of a lane shrinks as the
 * job grows. */
enum { GHOST_BUDGET = 2048, LARGEST_SHARE = 32, SMALLEST_SHARE = 4 };

/* What every ghost still gets when slow ones have taken half of a lane, or the staging buffers. */
enum { SCARCE_SHARE = 2, MOST_STAGED = 32 };

enum { MESSAGES_PER_QUESTION = 8, LIGHT_ANSWERS_PER_RETURN = 4 };

static const int allowances[LANES] = {128, 128, 64, 64, CONTROL_FLIGHTS};

struct link {
    uint8_t flying[LANES];
};

/* A target's own ghost is nearest to its memory. We leave that for a sibling, `detour` further on,
 * only while it has origins queueing. */
struct way {
    int pins;
    int detour, next_detour;
    unsigned messages;
};

static struct link *links; /* by ghost */
static struct way *ways;   /* by node */
static int flying[LANES];
static int share;
static uint64_t chance;

void link_start(void)
{
    links = allocate_or_die(job.size - job.ranks, sizeof *links);
    ways = allocate_or_die(job.nodes, sizeof *ways);
    share = (int)clamp(GHOST_BUDGET / job.ranks, SMALLEST_SHARE, LARGEST_SHARE);
    chance = job.self;
}

void link_stop(void)
{
    free(links);
    free(ways);
}

static struct way *way_to(int process)
{
    return &ways[job.processes[process].node];
}

int link_choose(int process)
{
    int own = job.processes[process].ghost;
    struct way *way = way_to(process);
    if (!way->pins)
        way->detour = way->next_detour;
    if (!way->detour)
        return own;
    const struct node *node = job_node_of(process);
    int position = job_ghost_number(own) - node->first_ghost;
    return job.ghosts[node->first_ghost + (position + way->detour) % node->ghosts];
}

void link_pin(int ghost, int change)
{
    way_to(ghost)->pins += change;
}

bool link_has_room(int ghost, enum lane lane, bool staged)
{
    const uint8_t *ours = links[job_ghost_number(ghost)].flying;
    if (flying[lane] == allowances[lane])
        return false;
    if (lane == LANE_CONTROL)
        return true;
    bool scarce = flying[lane] >= allowances[lane] / 2 ||
                  (staged && staging_in_use() >= MOST_STAGED) ||
                  (lane == LANE_BULK && ours[LANE_URGENT_SHORT] + ours[LANE_URGENT_BULK] > 0);
    return ours[lane] < (scarce ? SCARCE_SHARE : smaller(share, allowances[lane] / 4));
}

int link_flying(int ghost, enum lane lane)
{
    return links[job_ghost_number(ghost)].flying[lane];
}

bool link_is_busy(int ghost, enum lane lane)
{
    return links[job_ghost_number(ghost)].flying[lane] >= smaller(share, allowances[lane] / 4) / 2;
}

void link_count(int ghost, enum lane lane, int change)
{
    links[job_ghost_number(ghost)].flying[lane] += change;
    flying[lane] += change;
    link_pin(ghost, change);
}

bool link_wants_load(int ghost)
{
    return job_node_of(ghost)->ghosts > 1 && ++way_to(ghost)->messages % MESSAGES_PER_QUESTION == 0;
}

/* Origins that all moved alike would only take the queue with them. */
static int draw(int choices)
{
    chance = chance * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((chance >> 33) % choices);
}

void link_note_load(int ghost, enum load load)
{
    struct way *way = way_to(ghost);
    if (load == LOAD_HEAVY)
        way->next_detour = draw(job_node_of(ghost)->ghosts);
    else if (load == LOAD_LIGHT && draw(LIGHT_ANSWERS_PER_RETURN) == 0)
        way->next_detour = 0;
}
