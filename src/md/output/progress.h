/* How fast a run goes, and when it will end. Only rank 0 calls these. */
#ifndef MD_OUTPUT_PROGRESS_H
#define MD_OUTPUT_PROGRESS_H

#include "md/settings.h"

struct moment {
    int64_t step;
    double wall, cpu; /* in seconds */
};

struct progress {
    int64_t last_step;
    double timestep; /* 0 while minimising */
    int64_t timing_period;
    bool timing_has_speed, performance;
    struct moment start, timed, reported;
    double timings, sum, sum_of_squares; /* of the TIMING lines' seconds per step */
};

void progress_begin(struct progress *progress, int64_t first_step, int64_t steps,
                    const struct run_settings *settings, bool minimizing);

/* Prints NAMD's TIMING and PERFORMANCE lines if they are due, and a plainer line every few seconds.
 */
void progress_step(struct progress *progress, int64_t step);

void progress_end(const struct progress *progress);

/* The last lines of the log. */
void progress_say_goodbye(double seconds);

/* NAMD's "Initial time" and "Benchmark time" lines, which count the steps of all runs. */
struct benchmark {
    int period, cores;
    bool ns_per_day;
    double timestep;
    int64_t steps;
    double seconds, since; /* spent on the steps of this line; the end of the last step */
};

void benchmark_begin_run(struct benchmark *benchmark, const struct settings *settings, int cores);
void benchmark_step(struct benchmark *benchmark);

#endif
