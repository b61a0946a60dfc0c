#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/fatal.h"
#include "md/base/memory.h"
#include "md/base/timer.h"
#include "md/exchange/backend.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct backend *chosen = &standard_backend;

bool exchange_choose(enum exchange_backend backend, MPI_Comm comm)
{
    bool extended = backend != EXCHANGE_MPI && extended_backend_works(comm);
    if (backend == EXCHANGE_WRAITH && !extended)
        return fail("--exchange wraith needs Wraith to be loaded and to serve windows. Start the "
                    "program with wraith-run, without --plain, or use --exchange mpi.");
    chosen = extended ? &extended_backend : &standard_backend;
    return true;
}

const char *exchange_backend_name(void)
{
    return chosen->name;
}

size_t exchange_whole_pages(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

char *exchange_allocate_window(struct exchange *exchange, size_t bytes, MPI_Info info)
{
    /* MPICH 4.0 packs the ranks' parts end to end, and corrupts those that start inside a page. */
    size_t size = exchange_whole_pages(bytes ? bytes : 1);
    char *base;
    MPI_Win_allocate((MPI_Aint)size, 1, info, exchange->comm, &base, &exchange->window);
    return memset(base, 0, size);
}

struct exchange *exchange_create(MPI_Comm comm, size_t bytes, int counters, bool urgent)
{
    struct exchange *exchange = allocate(1, sizeof *exchange);
    exchange->backend = chosen;
    exchange->comm = comm;
    MPI_Comm_rank(comm, &exchange->rank);
    MPI_Comm_size(comm, &exchange->ranks);

    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "none");
    if (urgent)
        MPI_Info_set(info, "wraith_priority", "urgent");
    chosen->open(exchange, bytes, counters, info);
    MPI_Info_free(&info);
    collective_barrier(comm); /* nobody writes before all have zeroed */
    return exchange;
}

void exchange_destroy(struct exchange *exchange)
{
    if (!exchange)
        return;
    collective_barrier(exchange->comm);
    exchange->backend->close(exchange);
    MPI_Win_free(&exchange->window);
    free(exchange);
}

void *exchange_buffer(const struct exchange *exchange)
{
    return exchange->buffer;
}

static struct channel *make_channel(struct exchange *exchange, const void *source, size_t words,
                                    bool adds, int count, const struct destination destinations[])
{
    if (words > INT_MAX)
        die("a message of %zu MiB is too large. Use more ranks.", words >> 18);
    struct channel *channel = allocate(1, sizeof *channel + count * sizeof *destinations);
    *channel = (struct channel){.exchange = exchange,
                                .source = source,
                                .words = (int)words,
                                .adds = adds,
                                .destination_count = count};
    for (int i = 0; i < count; i++)
        channel->destinations[i] = destinations[i];
    if (exchange->backend->plan)
        exchange->backend->plan(channel);
    return channel;
}

struct channel *exchange_multicast(struct exchange *exchange, const void *source, size_t bytes,
                                   int destination_count, const struct destination destinations[])
{
    return make_channel(exchange, source, bytes / 4, false, destination_count, destinations);
}

struct channel *exchange_accumulate(struct exchange *exchange, const float *source, size_t count,
                                    struct destination destination)
{
    return make_channel(exchange, source, count, true, 1, &destination);
}

void exchange_free_channel(struct channel *channel)
{
    if (channel && channel->exchange->backend->forget)
        channel->exchange->backend->forget(channel);
    free(channel);
}

void exchange_start(struct exchange *exchange, int count, struct channel *const channels[])
{
    if (count == 0)
        return;
    timer_begin(PHASE_SEND);
    exchange->backend->start(exchange, count, channels);
    timer_end();
}

static int find(struct exchange *exchange, int count, const struct arrival arrivals[], bool wait)
{
    if (count == 0 && !exchange->backend->needs_polling)
        return -1;
    timer_begin(PHASE_WAIT);
    int found = exchange->backend->find(exchange, count, arrivals, wait);
    timer_end();
    return found;
}

int exchange_test_any(struct exchange *exchange, int count, const struct arrival arrivals[])
{
    return find(exchange, count, arrivals, false);
}

int exchange_wait_any(struct exchange *exchange, int count, const struct arrival arrivals[])
{
    return find(exchange, count, arrivals, count > 0);
}

struct reduction *reduction_create(MPI_Comm comm, int count)
{
    struct reduction *reduction = allocate(1, sizeof *reduction);
    *reduction = (struct reduction){.backend = chosen, .comm = comm, .count = count};
    reduction->values = allocate(count, sizeof(double));
    /* One place for the result is enough: the next cannot land before this rank has started it. */
    if (chosen->reduces_into_exchange)
        reduction->landing = exchange_create(comm, count * sizeof(double), 1, false);
    return reduction;
}

void reduction_destroy(struct reduction *reduction)
{
    if (!reduction)
        return;
    exchange_destroy(reduction->landing);
    free(reduction->values);
    free(reduction);
}

void reduction_start(struct reduction *reduction, const double values[])
{
    timer_begin(PHASE_SEND);
    memcpy(reduction->values, values, reduction->count * sizeof *values);
    reduction->started++;
    reduction->backend->reduce(reduction);
    timer_end();
}

bool reduction_finish(struct reduction *reduction, bool wait, double sums[])
{
    timer_begin(PHASE_COLLECTIVE);
    const double *result = reduction->backend->reduced(reduction, wait);
    if (result)
        memcpy(sums, result, reduction->count * sizeof *sums);
    timer_end();
    return result != NULL;
}
