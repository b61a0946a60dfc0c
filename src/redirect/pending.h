/* Transfers that go in chunks, which leave as their ghost has credit. Those that must wait keep
 * their order for each ghost and lane, and hold up nothing else. Nothing here waits. */
#ifndef REDIRECT_PENDING_H
#define REDIRECT_PENDING_H

#include "redirect/request.h"
#include "redirect/transfer.h"

/* Start it zeroed, but for `requests`. */
struct pending_queues {
    struct request_table *requests;
    struct pending *queues; /* the first transfer of each */
    atomic_int count;       /* of transfers; readable without the global lock */
};

/* Sends the chunks that have credit, and queues the rest. Returns false, having done nothing, if
 * too many are waiting already. The transfer's recipients must last until it has left. */
bool pending_send(struct pending_queues *all, struct window *window, int ghost,
                  const struct transfer *transfer, int shelf, struct grequest *grequest);

/* Sends the chunks that now have credit. */
void pending_advance(struct pending_queues *all);

/* Returns whether a transfer of the scope is waiting. Its window may be NULL, for any. */
bool pending_is_incomplete(const struct pending_queues *all, const struct flush_scope *scope);

/* Where the waiting transfers are that must be applied before this one to `ghost`. */
enum precedence { PRECEDENCE_NONE, PRECEDENCE_SAME_QUEUE, PRECEDENCE_ELSEWHERE };
enum precedence pending_precedence(const struct pending_queues *all, const struct window *window,
                                   int ghost, const struct transfer *transfer);

#endif
