/* Common patterns on a target that is waiting in MPI, where plain MPI is at its best. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks.h"
#include "measure.h"
#include "window.h"

/* Gets read the upper half of the window, which holds ones, and writes go to the lower. */
enum { HALF = 512 * 1024, PIECES = 4096, STRIDE = 16, BURST = 1000, SAMPLES = 7 };

enum call { PUT, GET, SUM, FETCH, RGET };
enum shape { FLAT, VECTOR, INDEXED };
enum epoch { FLUSH, FLUSH_LOCAL, FLUSH_BOTH, BURST_AND_FLUSH, LOCK, LOCK_ALL, FENCE, PSCW };
enum wait { IN_BARRIER, IN_RECEIVE, IN_ALLREDUCE };

static const struct idle_case {
    const char *name;
    enum call call;
    int cells;
    enum epoch epoch;
    enum shape shape;
    enum wait wait;
} cases[] = {
#define SIZES(name, call)                                                                          \
    {name " 8 B", call, 1, FLUSH, FLAT, IN_BARRIER},                                               \
        {name " 1 KiB", call, 128, FLUSH, FLAT, IN_BARRIER},                                       \
        {name " 16 KiB", call, 2048, FLUSH, FLAT, IN_BARRIER},                                     \
        {name " 256 KiB", call, 32768, FLUSH, FLAT, IN_BARRIER},                                   \
        {name " 4 MiB", call, HALF, FLUSH, FLAT, IN_BARRIER},                                      \
        {name " vector", call, PIECES, FLUSH, VECTOR, IN_BARRIER},                                 \
        {name " indexed", call, PIECES, FLUSH, INDEXED, IN_BARRIER},                               \
        {name ", receive", call, 1, FLUSH, FLAT, IN_RECEIVE},                                      \
    {                                                                                              \
        name ", allreduce", call, 1, FLUSH, FLAT, IN_ALLREDUCE                                     \
    }
    SIZES("put", PUT),
    SIZES("get", GET),
    SIZES("sum", SUM),
    {"fetch-and-op", FETCH, 1, FLUSH, FLAT, IN_BARRIER},
    {"rget", RGET, 1, FLUSH_LOCAL, FLAT, IN_BARRIER},
    {"put, local", PUT, 1, FLUSH_LOCAL, FLAT, IN_BARRIER},
    {"put, both", PUT, 1, FLUSH_BOTH, FLAT, IN_BARRIER},
    {"puts 8 B", PUT, 1, BURST_AND_FLUSH, FLAT, IN_BARRIER},
    {"puts 1 KiB", PUT, 128, BURST_AND_FLUSH, FLAT, IN_BARRIER},
    {"sums 8 B", SUM, 1, BURST_AND_FLUSH, FLAT, IN_BARRIER},
    {"lock", PUT, 1, LOCK, FLAT, IN_BARRIER},
    {"lock all", PUT, 1, LOCK_ALL, FLAT, IN_BARRIER},
    {"fence 8 B", PUT, 1, FENCE, FLAT, IN_BARRIER},
    {"fence 256 KiB", PUT, 32768, FENCE, FLAT, IN_BARRIER},
    {"fence vector", PUT, PIECES, FENCE, VECTOR, IN_BARRIER},
    {"PSCW 8 B", PUT, 1, PSCW, FLAT, IN_BARRIER},
    {"PSCW 64 KiB", PUT, 8192, PSCW, FLAT, IN_BARRIER},
};

struct run {
    struct bench *bench;
    const struct idle_case *is;
    struct window window;
    int peer; /* MPI_PROC_NULL for a rank that only takes part in the collectives */
    MPI_Group group;
    MPI_Datatype type; /* of all the cells at the target */
    double *ones, *fetched;
};

static bool is_mutual(const struct idle_case *is)
{
    return is->epoch == FLUSH_BOTH || is->epoch >= FENCE;
}

static bool holds_lock_all(const struct idle_case *is)
{
    return is->epoch < LOCK;
}

static MPI_Datatype make_type(const struct idle_case *is)
{
    static int places[PIECES];
    MPI_Datatype type;
    for (int i = 0; i < PIECES; i++)
        places[i] = i * 1237 % PIECES * STRIDE;
    if (is->shape == VECTOR)
        MPI_Type_vector(PIECES, 1, STRIDE, MPI_DOUBLE, &type);
    else
        MPI_Type_create_indexed_block(PIECES, 1, places, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void operate(const struct run *run, MPI_Aint at)
{
    int cells = run->is->cells, count = run->is->shape == FLAT ? cells : 1, peer = run->peer;
    MPI_Datatype type = run->is->shape == FLAT ? MPI_DOUBLE : run->type;
    MPI_Win win = run->window.handle;
    MPI_Request request;
    switch (run->is->call) {
    case PUT:
        MPI_Put(run->ones, cells, MPI_DOUBLE, peer, at, count, type, win);
        break;
    case GET:
        MPI_Get(run->fetched, cells, MPI_DOUBLE, peer, HALF + at, count, type, win);
        break;
    case SUM:
        MPI_Accumulate(run->ones, cells, MPI_DOUBLE, peer, at, count, type, MPI_SUM, win);
        break;
    case FETCH:
        MPI_Fetch_and_op(run->ones, run->fetched, MPI_DOUBLE, peer, at, MPI_SUM, win);
        break;
    case RGET:
        MPI_Rget(run->fetched, cells, MPI_DOUBLE, peer, HALF + at, count, type, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

static void step(const struct run *run)
{
    MPI_Win win = run->window.handle;
    enum epoch epoch = run->is->epoch;
    if (epoch == LOCK)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, run->peer, 0, win);
    if (epoch == LOCK_ALL)
        MPI_Win_lock_all(0, win);
    if (epoch == PSCW) {
        MPI_Win_post(run->group, 0, win);
        MPI_Win_start(run->group, 0, win);
    }
    for (MPI_Aint i = 0; i < (epoch == BURST_AND_FLUSH ? BURST : 1); i++)
        operate(run, i * run->is->cells);
    if (epoch == LOCK) {
        MPI_Win_unlock(run->peer, win);
    } else if (epoch == LOCK_ALL) {
        MPI_Win_unlock_all(win);
    } else if (epoch == FENCE) {
        MPI_Win_fence(0, win);
    } else if (epoch == PSCW) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else {
        (epoch == FLUSH_LOCAL ? MPI_Win_flush_local : MPI_Win_flush)(run->peer, win);
    }
}

/* Returns rank 0's seconds for each step, on every rank. */
static double time_steps(const struct run *run, long steps)
{
    const struct bench *bench = run->bench;
    bool acts = bench->rank == ORIGIN || run->is->epoch == FENCE ||
                (is_mutual(run->is) && bench->rank == bench->target);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = measure_now();
    for (long i = 0; acts && i < steps; i++)
        step(run);
    double seconds = (measure_now() - start) / (double)steps;
    if (run->is->wait == IN_BARRIER)
        MPI_Barrier(MPI_COMM_WORLD);
    else if (run->is->wait == IN_RECEIVE && bench->rank == ORIGIN)
        MPI_Send(NULL, 0, MPI_BYTE, bench->target, 0, MPI_COMM_WORLD);
    else if (run->is->wait == IN_RECEIVE && bench->rank == bench->target)
        MPI_Recv(NULL, 0, MPI_BYTE, ORIGIN, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    seconds = bench->rank == ORIGIN ? seconds : 0;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static void check(const struct run *run, long steps)
{
    const struct idle_case *is = run->is;
    struct bench *bench = run->bench;
    bool reads = is->call == GET || is->call == RGET;
    long cells = (long)is->cells * (is->epoch == BURST_AND_FLUSH ? BURST : 1);
    MPI_Barrier(MPI_COMM_WORLD);
    window_lock_own(&run->window);
    for (long i = 0; i < cells && bench->rank == (reads ? ORIGIN : bench->target); i++)
        bench->correct &= reads ? run->fetched[i] == 1
                                : run->window.cells[is->shape == FLAT ? i : i * STRIDE] ==
                                      (double)(is->call == PUT ? 1 : steps);
    window_unlock_own(&run->window);
}

static double measure(struct run *run)
{
    MPI_Win win = run->window.handle;
    double samples[SAMPLES], wanted = bench_seconds(run->bench, SAMPLE_MS) / 2 / SAMPLES;
    window_clear(&run->window, HALF);
    for (int i = 0; i < run->is->cells; i++)
        run->fetched[i] = 0;
    if (holds_lock_all(run->is))
        MPI_Win_lock_all(0, win);
    if (run->is->epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    long steps = 1, all = 0;
    for (int i = -2; i < SAMPLES; i++) {
        double seconds = samples[i < 0 ? 0 : i] = time_steps(run, steps);
        all += steps;
        steps = 1 + (long)(wanted / seconds);
    }
    if (holds_lock_all(run->is))
        MPI_Win_unlock_all(win);
    if (run->is->epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    check(run, all);
    return measure_median(samples, SAMPLES);
}

static void run_cases(struct run *run, enum flavour flavour, const char *title)
{
    run->window = window_make(flavour, 2 * (size_t)HALF);
    window_lock_own(&run->window);
    for (int i = 0; i < HALF; i++)
        run->window.cells[HALF + i] = 1;
    window_unlock_own(&run->window);
    for (run->is = cases; run->is < cases + sizeof cases / sizeof *cases; run->is++) {
        char name[LABEL_SIZE];
        snprintf(name, sizeof name, "%s %s", title, run->is->name);
        run->type = make_type(run->is);
        bench_record(run->bench, name, "us", 1e6 * measure(run));
        MPI_Type_free(&run->type);
    }
    window_free(&run->window);
}

void bench_idle_target(struct bench *bench)
{
    struct run run = {.bench = bench,
                      .peer = bench->rank == ORIGIN          ? bench->target
                              : bench->rank == bench->target ? ORIGIN
                                                             : MPI_PROC_NULL,
                      .ones = measure_allocate(HALF * sizeof(double)),
                      .fetched = measure_allocate(HALF * sizeof(double))};
    for (int i = 0; i < HALF; i++)
        run.ones[i] = 1;
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, run.peer == MPI_PROC_NULL ? &bench->rank : &run.peer, &run.group);
    run_cases(&run, FLAVOUR_ALLOCATE, "alloc");
    run_cases(&run, FLAVOUR_CREATE, "malloc");
    MPI_Group_free(&run.group);
    MPI_Group_free(&world);
    free(run.fetched);
    free(run.ones);
}
