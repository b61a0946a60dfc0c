#include "md/output/progress.h"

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

enum { INITIAL_LINES = 3, BENCHMARK_LINES = 6 };

struct phrase {
    char text[48];
};

static struct moment moment_now(int64_t step)
{
    return (struct moment){step, timer_now(), (double)clock() / CLOCKS_PER_SEC};
}

static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss / 1024;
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

static double ns_per_day(const struct progress *progress, double seconds_per_step)
{
    return progress->timestep * 1e-6 * 86400 / seconds_per_step;
}

static struct phrase say_speed(const struct progress *progress, double seconds_per_step)
{
    struct phrase phrase;
    int length = snprintf(phrase.text, sizeof phrase.text, "%.3f ms/step", 1e3 * seconds_per_step);
    if (progress->timestep > 0)
        snprintf(phrase.text + length, sizeof phrase.text - length, ", %.3f ns/day",
                 ns_per_day(progress, seconds_per_step));
    return phrase;
}

void progress_begin(struct progress *progress, int64_t first_step, int64_t steps,
                    const struct run_settings *settings, bool minimizing)
{
    struct moment now = moment_now(first_step);
    *progress = (struct progress){
        .last_step = first_step + steps,
        .timestep = minimizing ? 0 : settings->timestep,
        .timing_period = settings->timing_period,
        .timing_has_speed = settings->gpu_resident_log && !minimizing,
        .performance = settings->output_performance && !minimizing,
        .start = now,
        .timed = now,
        .reported = now,
    };
}

static void print_performance(struct progress *progress, int64_t step, double seconds_per_step)
{
    progress->timings++;
    progress->sum += seconds_per_step;
    progress->sum_of_squares += seconds_per_step * seconds_per_step;
    double mean = progress->sum / progress->timings;
    double variance =
        fmax(0, progress->sum_of_squares - mean * progress->sum) / fmax(1, progress->timings - 1);
    say_line("PERFORMANCE",
             "%" PRId64 "  averaging %g ns/day, %g sec/step with standard deviation %g", step,
             ns_per_day(progress, mean), mean, sqrt(variance));
}

static void print_timing(struct progress *progress, struct moment now)
{
    double steps = now.step - progress->timed.step;
    double wall = (now.wall - progress->timed.wall) / steps;
    struct phrase speed = {""};
    if (progress->timing_has_speed)
        snprintf(speed.text, sizeof speed.text, ", %g ns/days", ns_per_day(progress, wall));
    say_line("TIMING",
             "%" PRId64 "  CPU: %g, %g/step  Wall: %g, %g/step%s, %g hours remaining, %f MB of "
             "memory in use.",
             now.step, now.cpu - progress->start.cpu, (now.cpu - progress->timed.cpu) / steps,
             now.wall - progress->start.wall, wall, speed.text,
             wall * (progress->last_step - now.step) / 3600, peak_megabytes());
    if (progress->performance)
        print_performance(progress, now.step, wall);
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

void benchmark_begin_run(struct benchmark *benchmark, const struct settings *settings, int cores)
{
    benchmark->period = settings->fixed.benchmark_period;
    benchmark->cores = cores;
    benchmark->ns_per_day = settings->fixed.ns_per_day;
    benchmark->timestep = settings->run.timestep;
    benchmark->since = timer_now();
}

void benchmark_step(struct benchmark *benchmark)
{
    if (benchmark->steps >= (int64_t)(INITIAL_LINES + BENCHMARK_LINES) * benchmark->period)
        return;
    double now = timer_now();
    benchmark->seconds += now - benchmark->since;
    benchmark->since = now;
    if (++benchmark->steps % benchmark->period)
        return;
    double pace = benchmark->seconds / benchmark->period;
    double days_per_ns = pace / 86400 / (benchmark->timestep * 1e-6);
    say_info("%s time: %d CPUs %g s/step %g %s %g MB memory",
             benchmark->steps / benchmark->period > INITIAL_LINES ? "Benchmark" : "Initial",
             benchmark->cores, pace, benchmark->ns_per_day ? 1 / days_per_ns : days_per_ns,
             benchmark->ns_per_day ? "ns/day" : "days/ns", peak_megabytes());
    benchmark->seconds = 0;
}

void progress_say_goodbye(double seconds)
{
    printf("WallClock: %f  CPUTime: %f  Memory: %f MB\nEnd of program\n", seconds,
           moment_now(0).cpu, peak_megabytes());
}
