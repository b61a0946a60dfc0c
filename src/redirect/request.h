/* Messages to ghosts that have not been answered yet. Callers hold the guard. Nothing here waits.
 */
#ifndef REDIRECT_REQUEST_H
#define REDIRECT_REQUEST_H

#include "redirect/batch_results.h"
#include "redirect/credits.h"

enum { EVERY_RANK = -1 };

/* How far something has got. */
enum landing {
    LANDING_SENT,     /* the message has left */
    LANDING_LEFT,     /* a counted write has left with all its data */
    LANDING_LOCAL,    /* the origin's buffers are free */
    LANDING_REMOTE,   /* an operation has been applied */
    LANDING_ANSWERED, /* the ghost has answered, even a request for a lock */
};

/* What a caller waits for: the window's traffic to `rank`, or EVERY_RANK, that began `before`. */
struct goal {
    const struct window *window;
    int rank;
    enum landing landing;
    uint64_t before;
};

struct flight {
    struct window *window;
    int rank;
    bool for_several;              /* other ranks of that one's node may be its targets too */
    struct completion *completion; /* told when the origin's buffers are free again, or NULL */

    char *payload; /* the origin's own memory, unless staged */
    char *answer;  /* the result's own memory, unless staged */
    bool payload_staged, answer_staged;
    struct layout result_layout; /* with `result`, where a staged answer goes */
    struct cursor result;
    struct manifest *manifest; /* of a batch */

    uint64_t sequence;
    int ghost;
    enum lane lane;
    bool is_launched, unannounced, holds_buffers;
    uint8_t load, culprit;
    struct message message;
};

/* Numbers things in the order in which they begin. */
uint64_t flight_next_sequence(void);

/* Returns a flight whose header names the target. The link must have room. */
struct flight *flight_take(struct window *window, int rank, int ghost, enum lane lane,
                           enum command command);

/* A flight that is not a batch is launched before the guard is next dropped. */
void flight_launch(struct flight *flight);

/* While more messages are about to follow, so that one ring serves them all. */
void flight_put_off_rings(bool putting_off);

/* Rings the ghosts whose ring was put off. */
void flight_pay_rings(void);

/* Handles the answers that have come, and drives the host MPI. Returns whether any had. */
bool flight_advance(void);

/* Returns how much payload ghosts have yet to take. */
int64_t flight_payload_bytes(void);

/* Returns a flight that has yet to reach the goal, or NULL. */
const struct flight *flight_falls_short(const struct goal *goal);

/* Returns the oldest flight, which is an operation's if there is any such, or NULL. */
const struct flight *flight_oldest(void);

/* A multicast goes to one ghost of a node, whichever serves each of its targets. Returns whether a
 * transfer to `ghost` could for that reason overtake one that is with a sibling. */
bool flight_precedes_elsewhere(const struct window *window, int ghost, bool is_multicast);

#endif
