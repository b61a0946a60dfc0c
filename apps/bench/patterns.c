/* Traffic among all ranks, for a fixed number of rounds, so that the report's counts of messages
 * can be compared between sizes of job. A round has its own cells and its own counter, so none
 * needs a barrier. */
#include "patterns.h"

#include <stdlib.h>

#include "benchmarks.h"
#include "extensions.h"
#include "measure.h"
#include "window.h"

enum { AXES = 3, NEIGHBOURS = 2 * AXES };

struct traffic {
    int rank, size, round;
    struct window window;
    struct extensions wraith;
    MPI_Aint start;      /* of this round's cells */
    const double *cells; /* this round's */
    int neighbours[NEIGHBOURS];
    /* Room for an argument with an entry for each rank. */
    double *values;
    int *ranks, *counters;
    MPI_Aint *displacements;
};

/* What `from` sends to `to` in this round: never 0, and exact in a double. */
static double value(const struct traffic *traffic, int from, int to)
{
    return 1 + traffic->round + (double)from * traffic->size + to;
}

static void await(const struct traffic *traffic, int writes)
{
    traffic->wraith.counter_wait(traffic->window.handle, traffic->round, writes);
}

static void fill_values(const struct traffic *traffic)
{
    for (int to = 0; to < traffic->size; to++)
        traffic->values[to] = value(traffic, traffic->rank, to);
}

static bool has_value_from_each(const struct traffic *traffic)
{
    for (int from = 0; from < traffic->size; from++)
        if (traffic->cells[from] != value(traffic, from, traffic->rank))
            return false;
    return true;
}

/* Sides 2i and 2i + 1 face each other, and a value lands in the cell of the side it comes from. */
static bool exchange_with_neighbours(const struct traffic *traffic)
{
    for (int side = 0; side < NEIGHBOURS; side++) {
        int to = traffic->neighbours[side];
        double sent = value(traffic, traffic->rank, to);
        traffic->wraith.put_counted(&sent, 1, MPI_DOUBLE, to, traffic->start + (side ^ 1), 1,
                                    MPI_DOUBLE, traffic->round, traffic->window.handle);
    }
    await(traffic, NEIGHBOURS);
    for (int side = 0; side < NEIGHBOURS; side++)
        if (traffic->cells[side] != value(traffic, traffic->neighbours[side], traffic->rank))
            return false;
    return true;
}

static bool put_to_each(const struct traffic *traffic)
{
    MPI_Win window = traffic->window.handle;
    fill_values(traffic);
    if (traffic->round == 0)
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    for (int step = 0; step < traffic->size; step++) {
        int to = (traffic->rank + step) % traffic->size;
        MPI_Put(&traffic->values[to], 1, MPI_DOUBLE, to, traffic->start + traffic->rank, 1,
                MPI_DOUBLE, window);
    }
    MPI_Win_fence(0, window);
    return has_value_from_each(traffic);
}

static bool multicast(const struct traffic *traffic)
{
    int root = traffic->round % traffic->size;
    double sent = value(traffic, root, 0);
    if (traffic->rank == root) {
        for (int to = 0; to < traffic->size; to++) {
            traffic->ranks[to] = to;
            traffic->displacements[to] = traffic->start;
            traffic->counters[to] = traffic->round;
        }
        traffic->wraith.put_multicast(&sent, 1, MPI_DOUBLE, traffic->size, traffic->ranks,
                                      traffic->displacements, 1, MPI_DOUBLE, traffic->counters,
                                      traffic->window.handle);
    }
    await(traffic, 1);
    return traffic->cells[0] == sent;
}

static bool reduce(const struct traffic *traffic)
{
    double term = value(traffic, 0, traffic->rank), sum = 0;
    traffic->wraith.allreduce_counted(&term, 1, MPI_DOUBLE, MPI_SUM, traffic->start, traffic->round,
                                      traffic->window.handle);
    for (int rank = 0; rank < traffic->size; rank++)
        sum += value(traffic, 0, rank);
    await(traffic, 1);
    return traffic->cells[0] == sum;
}

static bool transpose_over_mesh(const struct traffic *traffic)
{
    fill_values(traffic);
    traffic->wraith.alltoall_counted(traffic->values, 1, MPI_DOUBLE, traffic->start, traffic->round,
                                     traffic->window.handle);
    await(traffic, 1);
    return has_value_from_each(traffic);
}

const struct pattern patterns[PATTERN_COUNT] = {
    {"window", NULL, false},
    {"neighbours", exchange_with_neighbours, true},
    {"all-to-all", put_to_each, false},
    {"multicast", multicast, true},
    {"reduction", reduce, true},
    {"mesh", transpose_over_mesh, true},
};

/* On a periodic grid in three dimensions. */
static void find_neighbours(struct traffic *traffic)
{
    int lengths[AXES] = {0}, stride = 1, *next = traffic->neighbours;
    MPI_Dims_create(traffic->size, AXES, lengths);
    for (int axis = 0; axis < AXES; axis++) {
        int length = lengths[axis], at = traffic->rank / stride % length;
        *next++ = traffic->rank + ((at + length - 1) % length - at) * stride;
        *next++ = traffic->rank + ((at + 1) % length - at) * stride;
        stride *= length;
    }
}

static void run_rounds(struct bench *bench, struct traffic *traffic, const struct pattern *pattern,
                       int cells_per_round)
{
    int rounds = bench->options->number[ITERATIONS];
    if (pattern->needs_wraith) {
        if (!extensions_find(&traffic->wraith, traffic->window.handle))
            return;
        traffic->wraith.win_set_counters(traffic->window.handle, rounds);
    }
    window_clear(&traffic->window, (size_t)rounds * cells_per_round);

    double start = measure_now();
    for (traffic->round = 0; traffic->round < rounds; traffic->round++) {
        traffic->start = (MPI_Aint)traffic->round * cells_per_round;
        traffic->cells = traffic->window.cells + traffic->start;
        bench->correct &= pattern->run_round(traffic);
    }
    bench_record(bench, pattern->name, "us", 1e6 * (measure_now() - start) / rounds);
}

void bench_patterns(struct bench *bench)
{
    const struct options *options = bench->options;
    int size = bench->size, cells_per_round = size > NEIGHBOURS ? size : NEIGHBOURS;
    struct traffic traffic = {
        .rank = bench->rank,
        .size = size,
        .values = measure_allocate(size * sizeof(double)),
        .ranks = measure_allocate(size * sizeof(int)),
        .counters = measure_allocate(size * sizeof(int)),
        .displacements = measure_allocate(size * sizeof(MPI_Aint)),
    };
    find_neighbours(&traffic);

    bool first = true;
    for (const struct pattern *pattern = patterns; pattern < patterns + PATTERN_COUNT; pattern++) {
        if (options->pattern && options->pattern != pattern)
            continue;
        double start = measure_now();
        traffic.window =
            window_make(options->flavour, (size_t)options->number[ITERATIONS] * cells_per_round);
        if (first)
            bench_record(bench, patterns[0].name, "us", 1e6 * (measure_now() - start));
        first = false;
        if (pattern->run_round)
            run_rounds(bench, &traffic, pattern, cells_per_round);
        window_free(&traffic.window);
    }
    free(traffic.displacements);
    free(traffic.counters);
    free(traffic.ranks);
    free(traffic.values);
}
