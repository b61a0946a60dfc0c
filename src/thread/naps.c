/* A nap is a share of the time for which nothing has happened, so a late peer waits only a little
 * longer than it was late. Each wake-up takes some microseconds from the rank, so over a long time
 * their number has a budget, which turns that move something raise. */
#include "thread/naps.h"

#include "util/futex.h"

#define SHORTEST_AFTER_MOVE (50 * MICROSECOND)
#define SHORTEST_AFTER_START (250 * MICROSECOND)
enum { SHARE_AFTER_START = 32 };

/* The longest nap has so much slack that it settles on the kernel's tick, at 250 Hz or more. It
 * then needs no interrupt of its own, and costs about half. */
#define LONGEST (3100 * MICROSECOND)
#define SLACK_OF_LONGEST MILLISECOND
#define SLACK (10 * MICROSECOND)

/* The budget is one wake-up in this time. */
#define PRICE (4 * MILLISECOND)
enum { MOST_SAVED = 256, EARNED_BY_MOVE = 2, MOST_OWED = 4 };

/* To start something then costs a system call, and so does that at most this often. */
#define SILENCE_BEFORE_SLEEP (200 * MILLISECOND)

struct nap naps_choose(struct naps *naps, int64_t now, enum demand_level level, bool started,
                       enum turn_outcome turn)
{
    /* A rank that is always in MPI makes its own progress. */
    bool is_needed = level != DEMAND_NONE && !(turn == TURN_REFUSED && naps->was_refused);
    naps->was_refused = turn == TURN_REFUSED;
    bool moved = turn == TURN_MOVED;
    if (started)
        naps->last_start = now;
    if (moved)
        naps->last_move = now;
    int64_t since_start = now - naps->last_start, since_move = now - naps->last_move;
    int64_t time = smaller(larger(since_start / SHARE_AFTER_START, SHORTEST_AFTER_START),
                           larger(since_move, SHORTEST_AFTER_MOVE));
    if (level != DEMAND_CERTAIN && since_start >= SILENCE_BEFORE_SLEEP && time >= LONGEST)
        return (struct nap){level == DEMAND_NONE ? FOR_EVER : time, SLACK_OF_LONGEST, true};

    /* What has begun to move is followed even on credit, so that no transfer trickles. */
    naps->paid_until = clamp(naps->paid_until - moved * (1 + EARNED_BY_MOVE) * PRICE,
                             now - MOST_SAVED * PRICE, now + MOST_OWED * PRICE);
    int64_t limit = since_move < LONGEST ? now + MOST_OWED * PRICE : now;
    bool is_short = time < LONGEST && is_needed && naps->paid_until < limit;
    naps->paid_until += is_short ? PRICE : PRICE / 2;
    return (struct nap){is_short ? time : LONGEST, is_short ? SLACK : SLACK_OF_LONGEST, false};
}
