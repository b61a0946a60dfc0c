/* An origin's messages to other nodes that have not been answered yet. Nothing here waits. */
#ifndef REDIRECT_REQUEST_H
#define REDIRECT_REQUEST_H

#include "job/progress.h"
#include "redirect/balance.h"
#include "redirect/dispatch.h"

enum { EVERY_RANK = -1 };

/* What a wait needs, and of which requests. It does not wait for the others. */
enum completion_level {
    COMPLETE_HANDED,   /* nothing is left that would stall without our progress */
    COMPLETE_SENT,     /* locks' and collectives' messages have left */
    COMPLETE_LEFT,     /* counted writes have left with all their data */
    COMPLETE_LOCAL,    /* operations have freed the origin's buffers */
    COMPLETE_REMOTE,   /* operations have been applied */
    COMPLETE_ANSWERED, /* everything has been answered, even a request for a lock */
};

/* What a caller waits for: the window's traffic to `rank`, or EVERY_RANK, that began `before`.
 * With COMPLETE_HANDED the window is NULL, for all. */
struct flush_scope {
    const struct window *window;
    int rank;
    enum completion_level level;
    uint64_t before;
};

struct request_table {
    struct credits credits;
    struct staging staging;
    struct balance *balances; /* by node */
    struct dispatch dispatch;
    struct send_times send_times;
    uint32_t *sent;         /* messages, by ghost */
    uint64_t next_sequence; /* numbers requests and pending transfers as they begin */

    struct request *slots; /* those without a window are free */
    int first_free;        /* no earlier slot is free */
    int end;               /* no slot from here on is in use */
    int touched;           /* nor has any from here on ever been */
    int launched, at_ghosts, multicasts;
    MPI_Request legs[REQUESTS][LEGS];
    int ended[REQUESTS * LEGS];
    MPI_Status statuses[REQUESTS * LEGS];

    bool putting_off_rings; /* more messages are about to follow, and one ring serves them all */
    atomic_bool rings_owed; /* readable without the global lock */
    int64_t next_ring, ring_interval;
    int64_t last_look; /* any answer that we find has come since then */
};

/* For a table that is zeroed. */
void request_table_start(struct request_table *table);

/* Waits until the offers that were recalled have left. */
void request_table_stop(struct request_table *table);

static inline struct balance *request_balance(const struct request_table *table, int process)
{
    return &table->balances[job.processes[process].node];
}

/* `staged` tells whether the request may need a staging buffer. */
static inline bool request_has_room(const struct request_table *table, int ghost, enum lane lane,
                                    bool staged)
{
    return credits_allow(&table->credits, ghost, lane, staged ? table->staging.in_use : 0);
}

/* Returns a request whose header names the target. There must be room for it. */
struct request *request_take(struct request_table *table, struct window *window, int rank,
                             int ghost, enum lane lane, enum command command);

/* A request that is not a batch is launched before the global lock is next dropped. */
void request_launch(struct request_table *table, struct request *request);

/* Rings the ghosts whose ring was put off. */
void request_pay_rings(struct request_table *table);

/* Handles the answers that have come, if any request is launched. */
enum progress request_advance(struct request_table *table);

/* Returns how much payload ghosts have yet to take. */
int64_t request_payload_bytes(const struct request_table *table);

/* Returns a request that has yet to reach the scope's level, or NULL. */
const struct request *request_find_incomplete(const struct request_table *table,
                                              const struct flush_scope *scope);

/* Returns the oldest request, which is an operation's if there is any such, or NULL. */
const struct request *request_oldest(const struct request_table *table);

bool request_uses_shelf(const struct request_table *table, int process, int shelf);

/* A multicast goes to one ghost of a node, whichever serves each of its targets. Returns whether a
 * transfer to `ghost` could for that reason overtake one that is with a sibling. */
bool request_precedes_elsewhere(const struct request_table *table, const struct window *window,
                                int ghost, bool multicasting);

#endif
