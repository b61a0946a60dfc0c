/* How fast a run goes, and when it will end. Only rank 0 calls these. */
#ifndef MD_OUTPUT_PROGRESS_H
#define MD_OUTPUT_PROGRESS_H

#include <stdint.h>

struct moment {
    int64_t step;
    double wall, cpu; /* in seconds */
};

struct progress {
    int64_t last_step;
    double timestep; /* 0 while minimising */
    int64_t timing_period;
    struct moment start, timed, reported;
};

void progress_begin(struct progress *progress, int64_t first_step, int64_t steps, double timestep,
                    int64_t timing_period);

/* Prints NAMD's TIMING line if the step is due for one, and a plainer line every few seconds. */
void progress_step(struct progress *progress, int64_t step);

void progress_end(const struct progress *progress);

#endif
