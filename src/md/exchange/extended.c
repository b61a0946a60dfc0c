/* The exchange on the extensions of wraith.h, which count a write in the message that carries it.
 */
#include "md/base/collective.h"
#include "md/base/memory.h"
#include "md/exchange/backend.h"

#include <stdlib.h>

/* Null unless Wraith is loaded: the same binary runs on plain MPI. */
#pragma weak wraith_accumulate_init
#pragma weak wraith_allreduce_counted
#pragma weak wraith_channel_free
#pragma weak wraith_channel_startall
#pragma weak wraith_counter_testany
#pragma weak wraith_counter_waitany
#pragma weak wraith_put_init
#pragma weak wraith_win_is_served
#pragma weak wraith_win_set_counters

/* Arguments in the form that wraith.h takes them. */
struct extended {
    int *counters;
    MPI_Count *values;
    wraith_channel *channels;
    size_t counter_room, value_room, channel_room;
};

bool extended_backend_works(MPI_Comm comm)
{
    int works = wraith_win_is_served != NULL;
    collective_reduce(&works, 1, MPI_INT, MPI_MIN, comm);
    if (!works || !wraith_win_is_served)
        return false;
    struct exchange trial = {.comm = comm};
    exchange_allocate_window(&trial, 0, MPI_INFO_NULL);
    wraith_win_is_served(trial.window, &works);
    MPI_Win_free(&trial.window);
    return works;
}

static void extended_open(struct exchange *exchange, size_t bytes, int counters, MPI_Info info)
{
    exchange->state = allocate(1, sizeof(struct extended));
    exchange->buffer = exchange_allocate_window(exchange, bytes, info);
    wraith_win_set_counters(exchange->window, counters);
}

static void extended_close(struct exchange *exchange)
{
    struct extended *state = exchange->state;
    free(state->channels);
    free(state->values);
    free(state->counters);
    free(state);
}

static void extended_plan(struct channel *channel)
{
    MPI_Win window = channel->exchange->window;
    const struct destination *to = channel->destinations;
    int count = channel->destination_count, words = channel->words;
    if (channel->adds) {
        wraith_accumulate_init(channel->source, words, MPI_FLOAT, to->rank, (MPI_Aint)to->offset,
                               words, MPI_FLOAT, MPI_SUM, to->counter, window, &channel->planned);
        return;
    }
    int *ranks = allocate(count, sizeof *ranks), *counters = allocate(count, sizeof *counters);
    MPI_Aint *offsets = allocate(count, sizeof *offsets);
    for (int i = 0; i < count; i++) {
        ranks[i] = to[i].rank;
        counters[i] = to[i].counter;
        offsets[i] = (MPI_Aint)to[i].offset;
    }
    wraith_put_init(channel->source, words, MPI_FLOAT, count, ranks, offsets, words, MPI_FLOAT,
                    counters, window, &channel->planned);
    free(offsets);
    free(counters);
    free(ranks);
}

static void extended_forget(struct channel *channel)
{
    wraith_channel_free(&channel->planned);
}

static void extended_start(struct exchange *exchange, int count, struct channel *const channels[])
{
    struct extended *state = exchange->state;
    state->channels =
        reserve(state->channels, &state->channel_room, count, sizeof *state->channels);
    for (int i = 0; i < count; i++)
        state->channels[i] = channels[i]->planned;
    wraith_channel_startall(count, state->channels);
}

static int extended_find(struct exchange *exchange, int count, const struct arrival arrivals[],
                         bool wait)
{
    struct extended *state = exchange->state;
    state->counters =
        reserve(state->counters, &state->counter_room, count, sizeof *state->counters);
    state->values = reserve(state->values, &state->value_room, count, sizeof *state->values);
    for (int i = 0; i < count; i++) {
        state->counters[i] = arrivals[i].counter;
        state->values[i] = arrivals[i].at_least;
    }
    int index, reached = 1;
    if (wait)
        wraith_counter_waitany(exchange->window, count, state->counters, state->values, &index);
    else
        wraith_counter_testany(exchange->window, count, state->counters, state->values, &index,
                               &reached);
    return reached ? index : -1;
}

static void extended_reduce(struct reduction *reduction)
{
    wraith_allreduce_counted(reduction->values, reduction->count, MPI_DOUBLE, MPI_SUM, 0, 0,
                             reduction->landing->window);
}

static const double *extended_reduced(struct reduction *reduction, bool wait)
{
    struct arrival result = {.counter = 0, .at_least = reduction->started};
    bool over = extended_find(reduction->landing, 1, &result, wait) == 0;
    return over ? exchange_buffer(reduction->landing) : NULL;
}

const struct backend extended_backend = {
    .name = "wraith",
    .open = extended_open,
    .close = extended_close,
    .plan = extended_plan,
    .forget = extended_forget,
    .start = extended_start,
    .find = extended_find,
    .reduces_into_exchange = true,
    .reduce = extended_reduce,
    .reduced = extended_reduced,
};
