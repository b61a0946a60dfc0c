/* Times the kernels on one core, on samples with the size and cutoff of two usual benchmarks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "driver.h"
#include "tasks.h"

static const struct recipe recipes[] = {
    {"dhfr-size", {20, 20, 20}, {4, 4, 4}, true, true, false, 9, 7.5, 1e-6, 0.02, 0, 0},
    {"apoa1-size", {35, 35, 25}, {6, 6, 4}, true, true, false, 12, 10, 1e-6, 0.02, 0, 0},
};

enum job { JOB_FORCES, JOB_SUMS, JOB_SEARCH, JOB_MIGRATION, JOBS };
enum { MIN_REPEATS = 5, MAX_REPEATS = 201 };
#define SECONDS_PER_JOB 0.25

/* Processor time where that is the whole cost, so that other processes do not count. */
static double now(const struct driver *driver)
{
    struct timespec time;
    clock_gettime(driver_uses_gpu(driver) ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_once(struct sample *sample, struct driver *driver, enum job job, int repeat)
{
    if (job == JOB_SEARCH) {
        for (int k = 0; k < 3 * sample->system.atom_count; k++)
            sample->positions[k] += repeat % 2 ? -2 : 2;
        sample_refresh(sample);
    }
    double start = now(driver);
    if (job == JOB_MIGRATION)
        driver_assign(driver);
    driver_step(driver, job == JOB_SUMS ? NONBONDED_ENERGY | NONBONDED_VIRIAL : NONBONDED_FORCES);
    return now(driver) - start;
}

static double median_seconds(struct sample *sample, struct driver *driver, enum job job)
{
    double seconds[MAX_REPEATS], total = 0;
    int count = 0;
    time_once(sample, driver, job, 1);
    for (; count < MIN_REPEATS || (count < MAX_REPEATS && total < SECONDS_PER_JOB); count++)
        total += seconds[count] = time_once(sample, driver, job, count);
    qsort(seconds, count, sizeof *seconds, ascending);
    return seconds[count / 2];
}

static void bench_one(const struct recipe *recipe, const char *name, uint64_t seed)
{
    struct sample *sample = sample_create(recipe, seed);
    struct driver *driver = driver_open(sample, name, 0);
    printf("%-11s %6d", recipe->name, sample->system.atom_count);
    for (int job = 0; job < JOBS; job++)
        printf(" %9.3f", 1e3 * median_seconds(sample, driver, job));
    printf("  %s\n", driver_description(driver));
    fflush(stdout);
    driver_close(driver);
    sample_destroy(sample);
}

enum outcome bench_kernels(const struct request *request)
{
    int done = 0;
    for (size_t r = 0; r < sizeof recipes / sizeof *recipes; r++) {
        if (request->sample && strcmp(request->sample, recipes[r].name) != 0)
            continue;
        if (done++ == 0)
            printf("Median ms from coordinates to forces: forces alone, with energies and virial, "
                   "with a\nnew pair list, and after a migration.\n%-11s %6s %9s %9s %9s %9s  %s\n",
                   "sample", "atoms", "forces", "sums", "search", "migration", "kernel");
        for (int k = 0; k < request->count; k++)
            bench_one(&recipes[r], request->names[k], request->seed);
    }
    return done ? OUTCOME_PASSED : OUTCOME_NO_SUCH_SAMPLE;
}
