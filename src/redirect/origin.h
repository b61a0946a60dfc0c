/* All that a rank has under way to other nodes. Unless a function of this folder says otherwise,
 * its caller holds the global lock, which waiting drops. */
#ifndef REDIRECT_ORIGIN_H
#define REDIRECT_ORIGIN_H

#include "redirect/batch_repeat.h"
#include "redirect/native_rma.h"
#include "redirect/pending.h"
#include "redirect/shelving.h"
#include "redirect/stream.h"

struct origin {
    struct progress_source source;
    struct request_table requests;
    struct batches batches;
    struct last_write last_write;
    struct write_stream stream;
    struct pending_queues pending;
    struct shelving shelving;
    struct native_rma native;
    atomic_int grequests; /* that only our progress can complete */
    int queued_locks;     /* requests that wait in a ghost */
    unsigned polls;
    int flood;           /* its operations since it last drained for a change of agent */
    struct map channels; /* by handle */
    wraith_channel last_channel;
};

/* For one that is zeroed. In between, progress advances it. */
void origin_start(struct origin *origin);
void origin_stop(struct origin *origin);

/* Returns whether it holds back any message or ring, may have to recall an offer, or uses a lease.
 * Needs no global lock. */
ALWAYS_INLINE bool origin_holds_back(const struct origin *origin)
{
    return origin->batches.count || origin->pending.count || origin->requests.rings_owed ||
           origin->requests.dispatch.held || origin->native.leased;
}

/* Sends the batches that it holds, and ends the burst. The program may go on to compute
 * or to poll its memory, and count on what it has issued being under way. */
void origin_send_held(struct origin *origin);

/* Calls progress now and then. A program may spin on calls that need not wait, and count on them to
 * move its messages along. */
void origin_poll(struct origin *origin);

/* Waits until what is pending, offered or under a lease now has been answered, or is on its way to
 * a ghost. That takes no call by a target. */
void origin_await_handover(struct origin *origin);

/* Waits for the window's traffic to `rank`, or EVERY_RANK, that began before this call. */
void origin_await(struct window *window, int rank, enum completion_level level);

/* Waits until the window has none at all. */
void origin_await_all(struct window *window);

/* Returns a request for a command to the rank's own ghost, once there is room. */
struct request *origin_take_request(struct window *window, int rank, enum command command);

/* For WAIT_UNTIL, if only the ghosts' answers hold it up. `scope` may be NULL. */
void origin_explain(const struct stuck *stuck, const struct origin *origin,
                    const struct flush_scope *scope);

#endif
