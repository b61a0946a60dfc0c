/* This rank's origin and server, and what an entry point owes them before it calls the MPI library.
 * Callers do not hold the global lock. */
#ifndef SHIM_RANK_H
#define SHIM_RANK_H

#include "ghost/rank_server.h"
#include "redirect/origin.h"
#include "thread/file_queue.h"
#include "thread/native_lock.h"

extern struct origin rank_origin __attribute__((visibility("hidden")));
extern struct rank_server rank_server __attribute__((visibility("hidden")));

void rank_catch_up(bool may_block);
void rank_poll(void);

/* Before a call that returns soon: sends what is held, and makes progress once. */
ALWAYS_INLINE void rank_before_local_call(void)
{
    if (origin_holds_back(&rank_origin))
        rank_catch_up(false);
}

/* Returns whether anything would stall or be slow, or a request never complete, without our
 * progress. */
ALWAYS_INLINE bool rank_needs_progress(void)
{
    return rank_server.windows || rank_origin.grequests || file_queue_length ||
           origin_holds_back(&rank_origin);
}

/* Before one that a program may spin on. */
ALWAYS_INLINE void rank_before_testing_call(void)
{
    if (rank_needs_progress())
        rank_poll();
}

/* Before one that may block, where only the MPI library's own messages go on moving. */
ALWAYS_INLINE void rank_before_blocking_call(void)
{
    if (origin_holds_back(&rank_origin))
        rank_catch_up(true);
}

void rank_before_partitioned_call(void);

#endif
