/* The exchange in standard MPI-3 RMA, inside one passive epoch that lasts as long as the window.
 *
 * MPI orders no write before one to another place, so a counted write is the data, a flush, and
 * then an addition to the counter. All the channels of one start share that flush. */
#include "md/base/collective.h"
#include "md/base/memory.h"
#include "md/base/timer.h"
#include "md/exchange/backend.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Seconds of waiting after which additions to counters are flushed, in case MPI has queued them. */
#define PATIENCE 0.02

struct standard {
    size_t data_offset; /* the counters come first, and take the same room on every rank */
    _Atomic int64_t *counters;
    int64_t *own_writes; /* to each counter; kept apart, as a store would race with MPI's atomics */
    bool *involved;      /* for each rank, during a start */
    int *targets;
};

static void standard_open(struct exchange *exchange, size_t bytes, int counters, MPI_Info info)
{
    struct standard *state = exchange->state = allocate(1, sizeof *state);
    state->own_writes = allocate(counters, sizeof *state->own_writes);
    state->involved = allocate(exchange->ranks, sizeof *state->involved);
    state->targets = allocate(exchange->ranks, sizeof *state->targets);
    collective_reduce(&counters, 1, MPI_INT, MPI_MAX, exchange->comm);
    state->data_offset = exchange_whole_pages(counters * sizeof(int64_t));

    char *base = exchange_allocate_window(exchange, state->data_offset + bytes, info);
    state->counters = (_Atomic int64_t *)base;
    exchange->buffer = base + state->data_offset;
    MPI_Win_lock_all(MPI_MODE_NOCHECK, exchange->window);
    MPI_Win_sync(exchange->window);
}

static void standard_close(struct exchange *exchange)
{
    struct standard *state = exchange->state;
    MPI_Win_unlock_all(exchange->window);
    free(state->targets);
    free(state->involved);
    free(state->own_writes);
    free(state);
}

static bool is_copy(const struct channel *channel, const struct destination *to)
{
    return to->rank == channel->exchange->rank && !channel->adds;
}

static void write_data(const struct channel *channel, const struct destination *to)
{
    struct exchange *exchange = channel->exchange;
    struct standard *state = exchange->state;
    MPI_Aint at = (MPI_Aint)(state->data_offset + to->offset);
    int words = channel->words;
    if (words == 0)
        return;
    if (is_copy(channel, to))
        memmove(exchange->buffer + to->offset, channel->source, (size_t)words * 4);
    else if (channel->adds)
        MPI_Accumulate(channel->source, words, MPI_FLOAT, to->rank, at, words, MPI_FLOAT, MPI_SUM,
                       exchange->window);
    else
        MPI_Put(channel->source, words, MPI_FLOAT, to->rank, at, words, MPI_FLOAT,
                exchange->window);
}

static void raise_counter(struct exchange *exchange, const struct destination *to)
{
    static const int64_t one = 1;
    struct standard *state = exchange->state;
    if (to->rank == exchange->rank)
        state->own_writes[to->counter]++;
    else
        MPI_Accumulate(&one, 1, MPI_INT64_T, to->rank, (MPI_Aint)(to->counter * sizeof one), 1,
                       MPI_INT64_T, MPI_SUM, exchange->window);
}

static void standard_start(struct exchange *exchange, int count, struct channel *const channels[])
{
    struct standard *state = exchange->state;
    int target_count = 0;
    MPI_Win_sync(exchange->window); /* what this rank has cleared, before others are told */
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < channels[i]->destination_count; j++) {
            const struct destination *to = &channels[i]->destinations[j];
            write_data(channels[i], to);
            if (!is_copy(channels[i], to) && !state->involved[to->rank]) {
                state->involved[to->rank] = true;
                state->targets[target_count++] = to->rank;
            }
        }
    }
    for (int t = 0; t < target_count; t++)
        MPI_Win_flush(state->targets[t], exchange->window);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < channels[i]->destination_count; j++)
            raise_counter(exchange, &channels[i]->destinations[j]);
    for (int t = 0; t < target_count; t++) {
        MPI_Win_flush_local(state->targets[t], exchange->window);
        state->involved[state->targets[t]] = false;
    }
}

static int look(struct exchange *exchange, int count, const struct arrival arrivals[])
{
    struct standard *state = exchange->state;
    for (int i = 0; i < count; i++) {
        int counter = arrivals[i].counter;
        if (state->counters[counter] + state->own_writes[counter] >= arrivals[i].at_least) {
            MPI_Win_sync(exchange->window);
            return i;
        }
    }
    return -1;
}

static int standard_find(struct exchange *exchange, int count, const struct arrival arrivals[],
                         bool wait)
{
    int found = look(exchange, count, arrivals);
    if (found >= 0 || exchange->ranks == 1)
        return found;
    double since = timer_now();
    for (bool flushed = false;; collective_pause(since)) {
        int unused;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, exchange->comm, &unused, MPI_STATUS_IGNORE);
        MPI_Win_sync(exchange->window);
        found = look(exchange, count, arrivals);
        if (found >= 0 || !wait)
            return found;
        if (!flushed && timer_now() - since > PATIENCE) {
            MPI_Win_flush_all(exchange->window);
            flushed = true;
        }
    }
}

static void standard_reduce(struct reduction *reduction)
{
    MPI_Iallreduce(MPI_IN_PLACE, reduction->values, reduction->count, MPI_DOUBLE, MPI_SUM,
                   reduction->comm, &reduction->request);
}

static const double *standard_reduced(struct reduction *reduction, bool wait)
{
    int done = 1;
    if (wait)
        collective_wait(&reduction->request);
    else
        MPI_Test(&reduction->request, &done, MPI_STATUS_IGNORE);
    return done ? reduction->values : NULL;
}

const struct backend standard_backend = {
    .name = "mpi",
    .open = standard_open,
    .close = standard_close,
    .start = standard_start,
    .find = standard_find,
    .needs_polling = true,
    .reduce = standard_reduce,
    .reduced = standard_reduced,
};
