#include "measure.h"

#include "util/drain.h"

#include <assert.h>
#include <err.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

double measure_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

void measure_spin(double seconds)
{
    double deadline = measure_now() + seconds;
    while (measure_now() < deadline)
        continue;
}

double measure_compute(double seconds)
{
    double start = read_clock(CLOCK_THREAD_CPUTIME_ID), used = 0;
    volatile unsigned state = 1;
    while (used < seconds) {
        /* Reading this clock is a system call, so stay out of the kernel for some microseconds. */
        for (int i = 0; i < 4096; i++)
            state = state * 1664525u + 1013904223u;
        used = read_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    return used;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return a < b ? -1 : a > b;
}

double measure_median(double *samples, int count)
{
    qsort(samples, count, sizeof *samples, compare_doubles);
    return (samples[(count - 1) / 2] + samples[count / 2]) / 2;
}

double measure_collective(void (*step)(void *context, long index), void *context, double seconds)
{
    enum { MAX_BATCHES = 256, WANTED_BATCHES = 32 };
    double samples[MAX_BATCHES];
    int batches = 0;
    long index = 0, batch = 1;

    step(context, index++); /* the first step pays for connections */
    MPI_Barrier(MPI_COMM_WORLD);
    double deadline = measure_now() + seconds;
    while (batch) {
        double start = measure_now();
        for (long i = 0; i < batch; i++)
            step(context, index++);
        double end = measure_now();
        samples[batches++] = (end - start) / (double)batch;

        if (end > deadline || batches == MAX_BATCHES)
            batch = 0;
        else if (end - start < seconds / WANTED_BATCHES)
            batch *= 2;
        MPI_Bcast(&batch, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    }
    return measure_median(samples, batches);
}

struct turn {
    void (*step)(void *context, int method);
    void *context;
    int method;
};

static void step_in_turn(void *context, long index)
{
    (void)index;
    const struct turn *turn = context;
    turn->step(turn->context, turn->method);
}

void measure_in_turn(void (*step)(void *context, int method), void *context, int methods,
                     double seconds, double results[])
{
    enum { MAX_METHODS = 4, TURNS = 5 };
    double samples[MAX_METHODS][TURNS];
    assert(methods <= MAX_METHODS);
    for (int i = 0; i < TURNS; i++)
        for (struct turn turn = {step, context, 0}; turn.method < methods; turn.method++)
            samples[turn.method][i] = measure_collective(step_in_turn, &turn, seconds / TURNS);
    for (int method = 0; method < methods; method++)
        results[method] = measure_median(samples[method], TURNS);
}

size_t measure_pages(size_t bytes)
{
    size_t page = sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

void *measure_allocate(size_t bytes)
{
    void *memory = aligned_alloc(sysconf(_SC_PAGESIZE), measure_pages(bytes));
    if (!memory) {
        warnx("cannot allocate %zu bytes. Use smaller blocks.", bytes);
        drain_standard_error();
        MPI_Abort(MPI_COMM_WORLD, 1);
        abort();
    }
    return memset(memory, 0, bytes);
}
