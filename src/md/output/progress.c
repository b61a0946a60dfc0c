#include "progress.h"

#include "md/base/say.h"
#include "md/base/timer.h"
#include "md/output/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

/* In seconds. The wait grows with the run, so that the log of a long one stays short. */
#define SHORTEST_WAIT 3
#define LONGEST_WAIT 600

struct phrase {
    char text[48];
};

static struct moment moment_now(int64_t step)
{
    return (struct moment){step, timer_now(), (double)clock() / CLOCKS_PER_SEC};
}

static struct phrase say_duration(double seconds)
{
    struct phrase phrase;
    long whole = lround(fmin(seconds, 1e15));
    if (whole < 60)
        snprintf(phrase.text, sizeof phrase.text, "%ld s", whole);
    else if (whole < 3600)
        snprintf(phrase.text, sizeof phrase.text, "%ld min %ld s", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(phrase.text, sizeof phrase.text, "%ld h %ld min", whole / 3600, whole / 60 % 60);
    else
        snprintf(phrase.text, sizeof phrase.text, "%ld d %ld h", whole / 86400, whole / 3600 % 24);
    return phrase;
}

static struct phrase say_speed(const struct progress *progress, double seconds_per_step)
{
    struct phrase phrase;
    int length = snprintf(phrase.text, sizeof phrase.text, "%.3f ms/step", 1e3 * seconds_per_step);
    if (progress->timestep > 0)
        snprintf(phrase.text + length, sizeof phrase.text - length, ", %.3f ns/day",
                 progress->timestep * 1e-6 * 86400 / seconds_per_step);
    return phrase;
}

void progress_begin(struct progress *progress, int64_t first_step, int64_t steps, double timestep,
                    int64_t timing_period)
{
    struct moment now = moment_now(first_step);
    *progress = (struct progress){first_step + steps, timestep, timing_period, now, now, now};
}

static void print_timing(struct progress *progress, struct moment now)
{
    double steps = now.step - progress->timed.step;
    double wall = (now.wall - progress->timed.wall) / steps;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("TIMING: %" PRId64 "  CPU: %g, %g/step  Wall: %g, %g/step, %g hours remaining, %f MB of "
           "memory in use.\n",
           now.step, now.cpu - progress->start.cpu, (now.cpu - progress->timed.cpu) / steps,
           now.wall - progress->start.wall, wall, wall * (progress->last_step - now.step) / 3600,
           usage.ru_maxrss / 1024.0);
    fflush(stdout);
    progress->timed = now;
}

static void print_progress(struct progress *progress, struct moment now)
{
    double pace = (now.wall - progress->reported.wall) / (now.step - progress->reported.step);
    int64_t done = now.step - progress->start.step, left = progress->last_step - now.step;
    say_info("Step %" PRId64 " of %" PRId64 " (%d%%): %s, %s left", now.step, progress->last_step,
             (int)(100.0 * done / (done + left)), say_speed(progress, pace).text,
             say_duration(pace * left).text);
    progress->reported = now;
}

void progress_step(struct progress *progress, int64_t step)
{
    if (step <= progress->start.step)
        return;
    if (progress->timing_period && step % progress->timing_period == 0 &&
        step > progress->timed.step)
        print_timing(progress, moment_now(step));
    double wait = (progress->reported.wall - progress->start.wall) / 4;
    wait = fmin(fmax(wait, SHORTEST_WAIT), LONGEST_WAIT);
    if (timer_now() - progress->reported.wall >= wait && step > progress->reported.step &&
        step < progress->last_step)
        print_progress(progress, moment_now(step));
}

void progress_end(const struct progress *progress)
{
    int64_t steps = progress->last_step - progress->start.step;
    double seconds = timer_now() - progress->start.wall;
    if (steps > 0)
        say_info("Performance: %" PRId64 " steps in %.3f s, %s", steps, seconds,
                 say_speed(progress, seconds / steps).text);
}
