/* The benchmarks. Each is collective over MPI_COMM_WORLD, and rank 0's figures are the result. */
#ifndef BENCH_BENCHMARKS_H
#define BENCH_BENCHMARKS_H

#include <stdbool.h>

#include "options.h"
#include "results.h"

enum { ORIGIN = 0 };

#define IDLE_TARGET "idle-target"

struct bench {
    const struct options *options;
    int rank, size;
    int target;       /* the last rank, which is on the last node */
    const char *name; /* of the running benchmark */
    bool correct;     /* as far as this rank has seen in that benchmark */
    struct results results;
};

struct benchmark {
    const char *name;
    void (*run)(struct bench *bench);
    const char *help;
};

/* Those past the default ones run only when they are named. */
enum { DEFAULT_BENCHMARK_COUNT = 7, BENCHMARK_COUNT = 14 };
extern const struct benchmark benchmarks[BENCHMARK_COUNT];

/* Collective. Runs the selected benchmarks, prints the figures, and returns an exit status. */
int benchmarks_run(const struct options *options);

void bench_record(struct bench *bench, const char *name, const char *unit, double value);

static inline double bench_seconds(const struct bench *bench, enum number milliseconds)
{
    return bench->options->number[milliseconds] / 1e3;
}

void bench_latency(struct bench *bench);
void bench_bandwidth(struct bench *bench);
void bench_busy_target(struct bench *bench);
void bench_get_compute_update(struct bench *bench);
void bench_window_cost(struct bench *bench);
void bench_point_to_point(struct bench *bench);
void bench_overlap(struct bench *bench);
void bench_idle_target(struct bench *bench);
void bench_ping_pong(struct bench *bench);
void bench_message_rate(struct bench *bench);
void bench_large_transfer(struct bench *bench);
void bench_priority(struct bench *bench);
void bench_hot_target(struct bench *bench);
void bench_patterns(struct bench *bench);

#endif
