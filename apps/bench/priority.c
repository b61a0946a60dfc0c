/* A fetch-and-op that follows one very large accumulate from the same origin to the same target. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks.h"
#include "measure.h"
#include "window.h"

enum priority { URGENT, NORMAL, PRIORITY_COUNT };
static const char *const priority_names[PRIORITY_COUNT] = {"urgent", "normal"};

enum { REPEATS = 3, ACCUMULATES = 1 + REPEATS * (1 + PRIORITY_COUNT) };

struct race {
    struct bench *bench;
    struct window bulk, counters[PRIORITY_COUNT];
    double *ones;
    int cells;
    long drawn[PRIORITY_COUNT];
};

static MPI_Request start_accumulate(const struct race *race)
{
    MPI_Request request;
    MPI_Raccumulate(race->ones, race->cells, MPI_DOUBLE, race->bench->target, 0, race->cells,
                    MPI_DOUBLE, MPI_SUM, race->bulk.handle, &request);
    return request;
}

static double time_accumulate_alone(const struct race *race)
{
    double start = measure_now();
    MPI_Accumulate(race->ones, race->cells, MPI_DOUBLE, race->bench->target, 0, race->cells,
                   MPI_DOUBLE, MPI_SUM, race->bulk.handle);
    MPI_Win_flush(race->bench->target, race->bulk.handle);
    return measure_now() - start;
}

static void draw(struct race *race, enum priority priority)
{
    MPI_Win window = race->counters[priority].handle;
    double before = -1;
    MPI_Fetch_and_op(race->ones, &before, MPI_DOUBLE, race->bench->target, 0, MPI_SUM, window);
    MPI_Win_flush(race->bench->target, window);
    race->bench->correct &= before == (double)race->drawn[priority]++;
}

/* The first draw is timed from before the accumulate's call, since an MPI that does the work in
 * that call has delayed it just as much. Draws then go on until the accumulate's data has left. */
static void time_draws(struct race *race, enum priority priority, double *first, double *worst)
{
    double start = measure_now();
    MPI_Request request = start_accumulate(race);
    draw(race, priority);
    *first = *worst = measure_now() - start;
    for (;;) {
        int left;
        start = measure_now();
        MPI_Test(&request, &left, MPI_STATUS_IGNORE);
        draw(race, priority);
        double seconds = measure_now() - start;
        if (seconds > *worst)
            *worst = seconds;
        if (left)
            break;
    }
    MPI_Win_flush(race->bench->target, race->bulk.handle);
}

static void record(struct bench *bench, const char *subject, const char *which, double *samples)
{
    char name[LABEL_SIZE];
    snprintf(name, sizeof name, "%s, %s", subject, which);
    bench_record(bench, name, "us", 1e6 * measure_median(samples, REPEATS));
}

static void run_origin(struct race *race)
{
    double alone[REPEATS], first[PRIORITY_COUNT][REPEATS], worst[PRIORITY_COUNT][REPEATS];
    MPI_Win_lock_all(MPI_MODE_NOCHECK, race->bulk.handle);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        MPI_Win_lock_all(MPI_MODE_NOCHECK, race->counters[priority].handle);
        draw(race, priority);
    }
    time_accumulate_alone(race); /* pays for page faults */

    for (int i = 0; i < REPEATS; i++) {
        alone[i] = time_accumulate_alone(race);
        for (int priority = 0; priority < PRIORITY_COUNT; priority++)
            time_draws(race, priority, &first[priority][i], &worst[priority][i]);
    }

    char size[LABEL_SIZE / 2];
    snprintf(size, sizeof size, "%d MiB", race->bench->options->number[ACCUMULATE_MIB]);
    record(race->bench, "accumulate", size, alone);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        record(race->bench, priority_names[priority], "first", first[priority]);
        record(race->bench, priority_names[priority], "worst", worst[priority]);
        MPI_Win_unlock_all(race->counters[priority].handle);
    }
    MPI_Win_unlock_all(race->bulk.handle);
}

static bool bulk_is_right(const struct race *race)
{
    bool right = true;
    window_lock_own(&race->bulk);
    for (int i = 0; i < race->cells; i++)
        right &= race->bulk.cells[i] == ACCUMULATES;
    window_unlock_own(&race->bulk);
    return right;
}

static struct window make_counter(enum flavour flavour, enum priority priority)
{
    struct window window = window_make(flavour, 1);
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "wraith_priority", priority_names[priority]);
    MPI_Win_set_info(window.handle, info);
    MPI_Info_free(&info);
    window_clear(&window, 1);
    return window;
}

void bench_priority(struct bench *bench)
{
    enum flavour flavour = bench->options->flavour;
    int cells = bench->options->number[ACCUMULATE_MIB] * (int)((1 << 20) / sizeof(double));
    int own_cells = bench->rank == bench->target ? cells : 1;
    struct race race = {.bench = bench, .bulk = window_make(flavour, own_cells), .cells = cells};
    window_clear(&race.bulk, own_cells);
    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        race.counters[priority] = make_counter(flavour, priority);

    if (bench->rank == ORIGIN) {
        race.ones = measure_allocate(cells * sizeof(double));
        for (int i = 0; i < cells; i++)
            race.ones[i] = 1;
        run_origin(&race);
        free(race.ones);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (bench->rank == bench->target)
        bench->correct &= bulk_is_right(&race);

    for (int priority = 0; priority < PRIORITY_COUNT; priority++)
        window_free(&race.counters[priority]);
    window_free(&race.bulk);
}
