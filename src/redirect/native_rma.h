/* Contiguous puts and gets that go by the MPI library's own RMA.
 *
 * The library orders none of them, so we note the ranges that are under way, and whatever overlaps
 * one waits. A flush of the library's cannot be left, and may need a target that is computing. So
 * unless the network is known to need no help, a get goes first to see that the target answers, and
 * while it does not we have the ghost wake its progress thread. */
#ifndef REDIRECT_NATIVE_RMA_H
#define REDIRECT_NATIVE_RMA_H

#include "redirect/request.h"
#include "redirect/transfer.h"

enum { NATIVE_TARGETS = 32, NATIVE_RANGES = 8, NATIVE_REQUESTS = 128 };

/* What is under way to one rank of one window. */
struct native_target {
    struct window *window; /* NULL if this one is free */
    int rank;
    uint64_t sequence;
    int moving; /* operations that hold the origin's buffers */
    bool is_leased, is_probing;
    bool has_put, has_unprobed_put;
    bool is_closed; /* somebody waits for its end, so nothing is added */
    bool was_late;
    int64_t deadline, patience;
    int64_t put_at; /* a place that the probe may read */
    char probed;
    int range_count;
    struct native_range {
        int64_t low, high;
        bool writes;
    } ranges[NATIVE_RANGES];
};

/* Start it zeroed, but for `requests`. */
struct native_rma {
    struct request_table *requests;
    struct native_target targets[NATIVE_TARGETS];
    int end; /* no target from here on is in use */
    int count;
    atomic_int leased;     /* targets that are under a lease; readable without the global lock */
    struct window *wished; /* should get a native window, or NULL */
    bool was_rewritten;    /* a put has had to wait for another, and has not been sent yet */
    MPI_Request legs[NATIVE_REQUESTS + NATIVE_TARGETS];
    struct native_leg {
        struct native_target *target;
        struct grequest *grequest; /* or NULL */
        bool is_probe;
    } owners[NATIVE_REQUESTS + NATIVE_TARGETS];
};

static inline bool native_rma_suits(const struct window *window, const struct transfer *transfer)
{
    return window->network != NETWORK_UNUSED && !transfer->action.atomic && !transfer->counted &&
           !transfer->is_extra && !window->hints.urgent && transfer->bytes <= INT32_MAX &&
           transfer_is_flat(transfer);
}

/* Returns whether the transfer must wait for something that has gone this way. With `anywhere`,
 * that is anything to its target. */
bool native_rma_precedes(struct native_rma *rma, const struct window *window,
                         const struct transfer *transfer, bool anywhere);

/* Returns whether one that suits should wait for room, or for news of a target that is late. */
static inline bool native_rma_must_wait(const struct native_rma *rma, int process)
{
    return rma->count >= NATIVE_REQUESTS ||
           rma->requests->dispatch.prospects[process].is_being_woken;
}

/* Sends a transfer that suits, if the network or else its target is likely to serve it soon, and
 * sure to in the end. Returns whether it has. `is_alone` says that the origin holds no other back.
 */
bool native_rma_try(struct native_rma *rma, struct window *window, const struct transfer *transfer,
                    struct grequest *grequest, bool is_alone);

/* Returns whether that is likely to succeed once nothing else is under way to the rank. */
bool native_rma_is_expected(const struct native_rma *rma, const struct window *window, int rank);

/* Returns whether the window should get a native one, and forgets that. */
bool native_rma_take_wish(struct native_rma *rma, const struct window *window);

enum progress native_rma_advance(struct native_rma *rma);

/* Returns a target that has yet to reach the scope's level, or NULL. */
const struct native_target *native_rma_find_incomplete(struct native_rma *rma,
                                                       const struct flush_scope *scope);

#endif
