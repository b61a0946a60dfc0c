/* A reader/writer lock in shared memory, held for microseconds. A writer shuts out new readers.
 * It is taken inside progress, so a wait for it makes none. */
#ifndef TARGET_LATCH_H
#define TARGET_LATCH_H

#include "job/progress.h"

#include <stdatomic.h>
#include <stdbool.h>

#define LATCH_WRITER 0x80000000U

struct latch {
    _Alignas(64) atomic_uint state; /* LATCH_WRITER, plus the number of readers */
};

static inline void latch_await_clear(struct latch *latch, unsigned bits)
{
    struct wait wait = {0};
    /* If this is not over at once, the holder has probably lost its core to us. */
    for (int looks = 2000; atomic_load_explicit(&latch->state, memory_order_acquire) & bits;) {
        if (looks > 0) {
            looks--;
            continue;
        }
        if (stuck_is_due(&wait.stuck))
            stuck_say(&wait.stuck, MPI_WIN_NULL, "a process of its node to finish an operation");
        wait_back_off(&wait);
    }
}

static inline void latch_take(struct latch *latch, bool writing)
{
    if (writing) {
        while (atomic_fetch_or(&latch->state, LATCH_WRITER) & LATCH_WRITER)
            latch_await_clear(latch, LATCH_WRITER);
        latch_await_clear(latch, ~LATCH_WRITER);
    } else {
        while (atomic_fetch_add(&latch->state, 1) & LATCH_WRITER) {
            atomic_fetch_sub(&latch->state, 1);
            latch_await_clear(latch, LATCH_WRITER);
        }
    }
}

static inline void latch_drop(struct latch *latch, bool writing)
{
    atomic_fetch_sub(&latch->state, writing ? LATCH_WRITER : 1);
}

#endif
