/* The two jobs of wraith-md-kernels. Each prints a table. */
#ifndef MD_KERNELS_TASKS_H
#define MD_KERNELS_TASKS_H

#include <stdint.h>

enum { MAX_KERNELS = 8 };

struct request {
    int count;
    const char *names[MAX_KERNELS]; /* for driver_open */
    const char *sample;             /* NULL for all */
    uint64_t seed;
};

enum outcome { OUTCOME_PASSED, OUTCOME_FAILED, OUTCOME_NO_SUCH_SAMPLE };

/* Passes if every kernel agrees with the reference kernel, and that with its own energy. */
enum outcome check_kernels(const struct request *request);

enum outcome bench_kernels(const struct request *request);

#endif
