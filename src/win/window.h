/* A served window, as one of its ranks sees it. */
#ifndef WIN_WINDOW_H
#define WIN_WINDOW_H

#include "job/error.h"
#include "job/job.h"
#include "memory/arena.h"
#include "stats/stats.h"
#include "target/presence.h"
#include "util/global_lock.h"
#include "util/map.h"
#include "win/hints.h"
#include "win/rank_map.h"
#include "win/target_table.h"

#include <mpi.h>

enum hold {
    HOLD_NONE,
    HOLD_CHANGING, /* another thread is taking or releasing the lock */
    HOLD_SHARED,
    HOLD_EXCLUSIVE,
    HOLD_UNCHECKED, /* under MPI_MODE_NOCHECK, which takes no lock */
};

/* Whether the MPI library's own puts and gets need their target's help. */
enum network { NETWORK_UNUSED, NETWORK_UNTRIED, NETWORK_AIDED, NETWORK_UNAIDED };

/* One byte, since there is one for each rank. */
struct target {
    uint8_t hold : 3;
    uint8_t refused : 1; /* its ghost refused an operation, and no call has said so yet */
    uint8_t started : 1; /* it is in the group of the current MPI_Win_start */
};

/* A rank on this node. All are opened at first use. */
struct neighbour {
    struct region region;
    struct presence *presence; /* or NULL */
    _Atomic int64_t *counters, *attendance;
};

/* A block of our arena, or none if its size is 0. */
struct arena_block {
    int64_t offset, size;
};

static inline void window_free_block(struct arena_block *block)
{
    if (block->size > 0)
        arena_free(block->offset, block->size);
    block->size = 0;
}

struct window {
    MPI_Win handle;        /* the MPI library's, over this process alone and no memory */
    struct origin *origin; /* that sends its operations to other nodes; see redirect/origin.h */
    struct rank_map *rank_map;
    int rank, size;
    struct target_table target_table;
    struct target *targets;
    struct neighbour *neighbours; /* by their process's index in the node */

    /* The predefined attributes, which MPI hands out by address. */
    void *base;
    MPI_Aint bytes;
    int unit, flavour, model;
    struct hints hints;
    struct window_stats *stats; /* NULL if there is no report */

    struct control *control;  /* ours */
    struct arena_block block; /* that starts with it */
    int tag;                  /* ours; see COLUMN_TAG */
    struct span shared;       /* all of a shared window's memory */
    bool queried;             /* the program may know addresses in the neighbours' parts */
    bool is_served_by_ranks;  /* while they wait in MPI; the same on all */
    MPI_Win native;           /* or MPI_WIN_NULL; see native_win.h */
    enum network network;
    int native_wishes;      /* operations that could have used one */
    int64_t combined_bytes; /* of the puts and gets that have gone in batches */

    /* Epochs. */
    bool fenced, is_in_fence;
    bool busy_since_fence;
    int holds;            /* from MPI_Win_lock */
    bool has_just_locked; /* and sent no operation to another node since */
    enum hold hold_all;
    bool accessing, exposed;
    int access_count;
    int *access_ranks;
    struct exposure *exposure;
    unsigned carried_fences; /* of the control's, that we have passed */
    bool has_early_value;    /* the first message of the next barrier has been received */
    int64_t early_value;

    int in_flight; /* messages that no ghost has answered yet, and transfers that wait to leave */
    int refusals;  /* targets that are marked as refused */

    /* Extensions. */
    int counter_count;
    _Atomic int64_t *counters;
    int64_t rounds; /* that we have joined */
    struct arena_block contributions[ROUNDS];
    struct channel *channels;
};

extern struct map window_table;

/* Returns NULL unless we serve the window. The caller does not hold the global lock. */
static inline struct window *window_find(MPI_Win handle)
{
    global_lock();
    struct window *window = map_find(&window_table, (uintptr_t)handle);
    global_unlock();
    return window;
}

#define WINDOW_RAISE(window, error) window_raise(window, error, __func__)

static inline int window_raise(const struct window *window, int error, const char *function)
{
    return error ? error_raise_on_window(window->handle, error, function) : MPI_SUCCESS;
}

static inline int window_process(const struct window *window, int rank)
{
    return window->rank_map->processes[rank];
}

/* For messages. */
static inline int window_world_rank(const struct window *window, int rank)
{
    return job.processes[window_process(window, rank)].rank;
}

static inline bool window_is_near(const struct window *window, int rank)
{
    return job_shares_node(window_process(window, rank));
}

static inline struct neighbour *window_neighbour(const struct window *window, int rank)
{
    return &window->neighbours[job.processes[window_process(window, rank)].index];
}

/* Returns the offset of the rank's control page. */
static inline int64_t window_control(const struct window *window, int rank)
{
    return target_table_read(&window->target_table, rank, COLUMN_CONTROL) * CONTROL_SIZE;
}

/* Returns whether an operation on one must keep its order with those on the other, wherever they
 * go. Windows of different priority are meant to overtake each other. */
static inline bool windows_may_overlap(const struct window *window, const struct window *other)
{
    return window != other &&
           (target_table_most(&window->target_table, COLUMN_ALIASED) ||
            target_table_most(&other->target_table, COLUMN_ALIASED)) &&
           window->hints.urgent == other->hints.urgent;
}

static inline void window_note_refusal(struct window *window, int rank)
{
    window->refusals += !window->targets[rank].refused;
    window->targets[rank].refused = true;
}

/* These return MPI error classes, and their callers hold the global lock. */

static inline int window_check_rank(const struct window *window, int rank)
{
    if (rank >= 0 && rank < window->size)
        return MPI_SUCCESS;
    return FAIL(MPI_ERR_RANK, "the window's ranks are 0 to %d, not %d", window->size - 1, rank);
}

static inline int window_open(struct window *window, int rank)
{
    struct neighbour *neighbour = window_neighbour(window, rank);
    if (neighbour->region.control)
        return MPI_SUCCESS;
    int error =
        region_open(&neighbour->region, window_process(window, rank), window_control(window, rank));
    if (error)
        return error;
    neighbour->presence = presence_reach(neighbour->region.control);
    neighbour->attendance = view_notice(window_process(window, rank));
    return MPI_SUCCESS;
}

#endif
