/* This rank's origin, and what an entry point owes it before it calls the MPI library. Callers do
 * not hold the global lock. */
#ifndef SHIM_RANK_H
#define SHIM_RANK_H

#include "redirect/origin.h"
#include "thread/file_queue.h"
#include "thread/native_lock.h"

extern struct origin rank_origin __attribute__((visibility("hidden")));

void rank_catch_up(bool may_block);

/* Before a call that returns soon: sends what is held, and makes progress once. */
ALWAYS_INLINE void rank_before_local_call(void)
{
    if (origin_holds_back(&rank_origin))
        rank_catch_up(false);
}

/* Returns whether anything would stall, or a request never complete, without our progress. */
ALWAYS_INLINE bool rank_needs_progress(void)
{
    return rank_origin.grequests || file_queue_length || origin_holds_back(&rank_origin);
}

/* Before one that tests requests. A program that spins on it may be keeping the ghost that it waits
 * for off the core. */
ALWAYS_INLINE void rank_before_testing_call(void)
{
    if (rank_needs_progress())
        rank_catch_up(false);
    if (rank_origin.grequests)
        wait_back_off(&(struct wait){0});
}

/* Before one that may block, where only the MPI library's own messages go on moving. */
ALWAYS_INLINE void rank_before_blocking_call(void)
{
    if (origin_holds_back(&rank_origin))
        rank_catch_up(true);
}

#endif
