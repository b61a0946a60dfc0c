/* Flow control: how many messages an origin may have under way to each ghost. */
#ifndef REDIRECT_CREDITS_H
#define REDIRECT_CREDITS_H

#include <stdbool.h>
#include <stdint.h>

/* Each lane has an allowance of its own, so that none can fill another's. */
enum lane { LANE_SHORT, LANE_BULK, LANE_URGENT_SHORT, LANE_URGENT_BULK, LANE_CONTROL, LANES };

/* The sum of the lanes' allowances. */
enum { REQUESTS = 512, CONTROL_REQUESTS = 128 };

struct credits {
    uint8_t (*used)[LANES]; /* by ghost */
    int used_in_all[LANES];
    int share; /* of a lane, for one ghost */
};

static inline enum lane lane_of(bool urgent, bool bulk)
{
    return urgent ? (bulk ? LANE_URGENT_BULK : LANE_URGENT_SHORT) : (bulk ? LANE_BULK : LANE_SHORT);
}

/* The caller frees `used`. */
struct credits credits_new(void);

/* Returns whether one more message may go. If it may need a staging buffer, `staged` is the number
 * of those in use, and otherwise 0. */
bool credits_allow(const struct credits *credits, int ghost, enum lane lane, int staged);

int credits_used(const struct credits *credits, int ghost, enum lane lane);

/* Returns whether half of the ghost's share is used. */
bool credits_are_low(const struct credits *credits, int ghost, enum lane lane);

/* Counts a message, or with -1 its answer. */
void credits_count(struct credits *credits, int ghost, enum lane lane, int change);

#endif
