/* A served window, as one of its ranks sees it. */
#ifndef WIN_WINDOW_H
#define WIN_WINDOW_H

#include "node/error.h"
#include "node/guard.h"
#include "node/map.h"
#include "node/tally.h"
#include "win/hints.h"
#include "win/region.h"

#include <mpi.h>

enum hold {
    HOLD_NONE,
    HOLD_PENDING, /* another thread is taking or releasing the lock */
    HOLD_SHARED,
    HOLD_EXCLUSIVE,
    HOLD_UNCHECKED, /* under MPI_MODE_NOCHECK, which takes no lock */
};

/* What each rank tells the others when the window is made. */
struct part {
    int64_t size;
    int64_t control; /* the offset of its control block */
    int64_t unit;
    int32_t tag;   /* the first of those on which it receives this window's notices */
    int16_t error; /* why it cannot take part, as an MPI error class */
    bool mapped;   /* its memory is in an arena */
};

struct target {
    struct part part;
    struct region region; /* on this node; opened at first use */
    int process;
    uint8_t hold;
    bool refused; /* its ghost refused an operation, and no synchronisation has said so yet */
    bool started; /* it is in the group of the current MPI_Win_start */
};

struct window {
    MPI_Win handle; /* the host's, over this process alone and no memory */
    MPI_Group group;
    int rank, size;
    struct target *targets;

    /* The predefined attributes, which MPI hands out by address. */
    void *base;
    MPI_Aint bytes;
    int unit, flavour, model;
    struct hints hints;
    struct window_tally *tally; /* NULL if there is no report */

    struct control *control; /* ours */
    int64_t block_size;      /* of the arena block that starts with it */
    struct span shared;      /* all of a shared window's memory */

    /* Epochs. */
    bool fenced;
    bool busy_since_fence;
    int holds; /* from MPI_Win_lock */
    enum hold hold_all;
    bool accessing, exposed;
    int access_count, exposure_count;
    int *access_ranks;
    MPI_Request *exposure;

    int in_flight; /* messages that no ghost has answered yet */
    int refusals;  /* targets that are marked as refused */
};

extern struct map window_table;

/* Returns NULL unless we serve the window. The caller does not hold the guard. */
static inline struct window *window_find(MPI_Win handle)
{
    guard_enter();
    struct window *window = map_find(&window_table, (uintptr_t)handle);
    guard_leave();
    return window;
}

#define WINDOW_RAISE(window, error) window_raise(window, error, __func__)

static inline int window_raise(const struct window *window, int error, const char *function)
{
    return error ? error_raise_on_window(window->handle, error, function) : MPI_SUCCESS;
}

/* These return MPI error classes, and their callers hold the guard. */

static inline int window_check_rank(const struct window *window, int rank)
{
    if (rank >= 0 && rank < window->size)
        return MPI_SUCCESS;
    return FAIL(MPI_ERR_RANK, "the window's ranks are 0 to %d, not %d", window->size - 1, rank);
}

static inline int target_open(struct target *target)
{
    return target->region.control
               ? MPI_SUCCESS
               : region_open(&target->region, target->process, target->part.control);
}

#endif
