#include "redirect/credits.h"

#include "job/job.h"
#include "util/base.h"
#include "util/log.h"

#include <assert.h>

/* A ghost must hold whatever all origins may send it, so each one's share of a lane shrinks as the
 * job grows. */
enum { GHOST_BUDGET = 2048, LARGEST_SHARE = 32, SMALLEST_SHARE = 4 };

/* What every ghost still gets when slow ones have taken half of a lane, or the staging buffers. */
enum { SCARCE_SHARE = 2, MOST_STAGED = 32 };

static const int allowances[LANES] = {128, 128, 64, 64, CONTROL_REQUESTS};

struct credits credits_new(void)
{
    return (struct credits){
        .used = allocate_or_die(job.size - job.ranks, LANES),
        .share = (int)clamp(GHOST_BUDGET / job.ranks, SMALLEST_SHARE, LARGEST_SHARE)};
}

static int64_t share_of(const struct credits *credits, enum lane lane)
{
    return smaller(credits->share, allowances[lane] / 4);
}

bool credits_allow(const struct credits *credits, int ghost, enum lane lane, int staged)
{
    const uint8_t *used = credits->used[job_ghost_number(ghost)];
    if (credits->used_in_all[lane] == allowances[lane])
        return false;
    if (lane == LANE_CONTROL)
        return true;
    bool scarce = credits->used_in_all[lane] >= allowances[lane] / 2 || staged >= MOST_STAGED ||
                  (lane == LANE_BULK && used[LANE_URGENT_SHORT] + used[LANE_URGENT_BULK] > 0);
    return used[lane] < (scarce ? SCARCE_SHARE : share_of(credits, lane));
}

int credits_used(const struct credits *credits, int ghost, enum lane lane)
{
    return credits->used[job_ghost_number(ghost)][lane];
}

bool credits_are_low(const struct credits *credits, int ghost, enum lane lane)
{
    return credits_used(credits, ghost, lane) >= share_of(credits, lane) / 2;
}

void credits_count(struct credits *credits, int ghost, enum lane lane, int change)
{
    credits->used[job_ghost_number(ghost)][lane] += change;
    credits->used_in_all[lane] += change;
    assert(credits->used_in_all[lane] >= 0 && credits->used_in_all[lane] <= allowances[lane]);
}
