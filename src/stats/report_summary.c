/* The report in ten lines, of which the last is advice. */
#include "stats/output.h"
#include "stats/report.h"
#include "util/base.h"
#include "util/log.h"

#include <inttypes.h>
#include <stdlib.h>

/* Queues at a ghost grow quickly once it is busy half the time. */
#define OVERLOADED 0.5
#define COMFORTABLE 0.3
#define LONG_WAIT 0.1

/* A generous figure for what waking a ghost adds to a request. */
#define WAKE_UP (50 * MICROSECOND)

/* Shares of the run, over the ranks or the ghosts. */
struct spread {
    double mean, most;
    const struct process *who;
    const struct stats *whose;
};

static struct spread spread_of(const struct report *report, bool ghosts)
{
    struct spread spread = {.most = -1};
    for (int i = 0; i < report->size; i++) {
        const struct stats *one = &report->stats[i];
        if ((report->processes[i].rank == NO_PROCESS) != ghosts)
            continue;
        double share =
            (double)(ghosts ? one->busy_time : one->usage.wait) / (double)larger(one->lifetime, 1);
        spread.mean += share / (ghosts ? report->size - report->ranks : report->ranks);
        if (share > spread.most)
            spread = (struct spread){spread.mean, share, &report->processes[i], one};
    }
    return spread;
}

/* Returns the window that was waited on longest, or NULL. */
static const struct window_stats *slowest_window(const struct report *report, bool passed_only)
{
    const struct window_stats *slowest = NULL;
    for (const struct window_stats *at = report->windows;
         at < report->windows + report->window_count; at++)
        if ((!passed_only || (at->reason != PASS_NONE && at->usage.operations[ROUTE_NATIVE] > 0)) &&
            (!slowest || at->usage.wait > slowest->usage.wait))
            slowest = at;
    return slowest;
}

static void describe_slowest_window(const struct report *report, FILE *file)
{
    const struct window_stats *window = slowest_window(report, false);
    fputs("  longest wait  ", file);
    if (!window) {
        fputs("none\n", file);
        return;
    }
    /* Quoted, so that no name can add a line. */
    char name[1 + JSON_GROWTH * sizeof window->name] = " ";
    *(*window->name ? json_string(name + 1, window->name) : name) = '\0';
    if (window->leader == NO_PROCESS)
        fprintf(file, "%" PRId64 " unlisted windows", window->count);
    else
        fprintf(file, "window %d.%d%s", report->processes[window->leader].rank, window->serial,
                name);
    fprintf(file, ", %.3f s over all ranks\n", (double)window->usage.wait / SECOND);
}

static void describe_cost(const struct report *report, FILE *file)
{
    const struct stats *total = &report->total;
    enum thread_state state = report->stats[0].thread.state;
    fprintf(file, "  ghosts' cost  %.3f s of CPU for %" PRId64 " requests and %" PRId64 " wake-ups",
            (double)total->cpu_time / SECOND, total->requests, total->wakeups);
    if (total->thread.wakeups == 0 && state != THREAD_ON)
        fprintf(file, "; no progress threads, because %s\n", thread_causes[state]);
    else
        fprintf(file, "; the threads' %.3f s for %" PRId64 " wake-ups\n",
                (double)total->thread.cpu_time / SECOND, total->thread.wakeups);
}

/* Prints how to get this many ghosts on a node that has `now`, with the same ranks. */
static void ask_for_ghosts(const struct report *report, int ghosts, int now, FILE *file)
{
    if (report->is_by_wraith_run)
        fprintf(file, "--ghosts %d", ghosts);
    else
        fprintf(file, "WRAITH_GHOSTS=%d with %d %s process%s a node", ghosts, abs(ghosts - now),
                ghosts > now ? "more" : "fewer", abs(ghosts - now) == 1 ? "" : "es");
}

static void advise_on_ghosts(const struct report *report, struct spread waiting, struct spread busy,
                             FILE *file)
{
    int ghosts = 0, ranks = 0;
    double load = 0;
    for (int i = 0; i < report->size; i++) {
        if (report->processes[i].node != busy.who->node)
            continue;
        ++*(report->processes[i].rank == NO_PROCESS ? &ghosts : &ranks);
        if (report->processes[i].rank == NO_PROCESS)
            load +=
                (double)report->stats[i].busy_time / (double)larger(report->stats[i].lifetime, 1);
    }
    /* More ghosts than ranks would be the wrong remedy. */
    int enough = (int)smaller((int64_t)(load / COMFORTABLE) + 1, ranks);
    const struct stats *total = &report->total;
    int64_t waking = smaller(total->wakeups, total->requests) * WAKE_UP;
    if (busy.most > OVERLOADED && enough > ghosts) {
        fputs("a ghost is overloaded: try ", file);
        ask_for_ghosts(report, enough, ghosts, file);
    } else if (busy.most > OVERLOADED) {
        fputs("one target gets more than a ghost can serve: spread its data, or use fewer and "
              "larger operations",
              file);
    } else if (enough < ghosts) {
        fputs("the ghosts are mostly idle: ", file);
        ask_for_ghosts(report, enough, ghosts, file);
        fputs(" would do", file);
    } else if (waiting.mean > LONG_WAIT && !busy.whose->has_own_core &&
               2 * waking > total->usage.wait) {
        fputs("ranks wait for ghosts to wake: prefetch, use larger operations, or leave each "
              "ghost a core",
              file);
    } else if (waiting.mean > LONG_WAIT) {
        fputs("the ghosts keep up, so ranks wait for the network or for each other: see "
              "WRAITH_TRACE",
              file);
    } else {
        fputs("the ghosts keep up and ranks wait little: keep these settings", file);
    }
}

static void advise(const struct report *report, struct spread waiting, struct spread busy,
                   FILE *file)
{
    const int64_t *operations = report->total.usage.operations;
    const struct window_stats *passed = slowest_window(report, true);
    const char *none = report->is_by_wraith_run ? "--ghosts 0" : "WRAITH_GHOSTS=0";
    fputs("  advice        ", file);
    if (passed)
        fprintf(file, "a window passed through because %s: %s%s",
                pass_reasons[passed->reason].cause, pass_reasons[passed->reason].remedy,
                passed->reason != PASS_NO_GHOST ? ""
                : report->is_by_wraith_run      ? " with --ghosts 1"
                                                : " by starting the job with wraith-run");
    else if (operations[ROUTE_DIRECT] + operations[ROUTE_TARGET] + operations[ROUTE_GHOST] +
                 operations[ROUTE_NATIVE] ==
             0)
        fprintf(file, "the program made no one-sided operation, so %s%s",
                busy.who ? "it needs no ghosts: use " : "only the progress threads can help it",
                busy.who ? none : "");
    else if (busy.who && report->total.requests > 0)
        advise_on_ghosts(report, waiting, busy, file);
    else if (busy.who && report->nodes == 1)
        fprintf(file, "on one node the ghosts have no work: %s %s", none,
                report->is_by_wraith_run ? "is as fast" : "makes them ranks");
    else if (operations[ROUTE_NATIVE] > 0)
        fputs("the MPI library served all that left its node: keep these settings", file);
    else
        fputs("no operation left its node: keep these settings", file);
    fputc('\n', file);
}

void report_print_summary(const struct report *report, FILE *file)
{
    static const char *const servers[ROUTES] = {"direct", "by target", "by ghost", "by host"};
    const struct stats *total = &report->total;
    const int64_t *operations = total->usage.operations, *bytes = total->usage.bytes;
    int64_t passed = 0;
    for (int i = PASS_NONE + 1; i < PASS_REASONS; i++)
        passed += total->windows[i];
    struct spread waiting = spread_of(report, false), busy = spread_of(report, true);

    fprintf(file, "wraith summary  %.2f s; ranks %d, ghosts %d, nodes %d\n",
            (double)total->lifetime / SECOND, report->ranks, report->size - report->ranks,
            report->nodes);
    fprintf(file, "  windows       %" PRId64 " served, %" PRId64 " passed through\n",
            total->windows[PASS_NONE], passed);
    for (int route = 0; route < ROUTES; route++)
        fprintf(file, "%s%" PRId64 " %s", route ? ", " : "  operations    ", operations[route],
                servers[route]);
    for (int route = 0; route < ROUTES; route++)
        fprintf(file, "%s%s %s", route ? ", " : "\n  data          ",
                log_size((double)bytes[route]).text, servers[route]);
    fprintf(file, "; threads moved data for %.3f s\n", (double)total->thread.moving_time / SECOND);
    fprintf(file, "  waiting       %.1f%% of the run; most on rank %d, %.1f%%\n",
            100 * waiting.mean, waiting.who ? waiting.who->rank : 0, 100 * waiting.most);
    describe_slowest_window(report, file);
    if (busy.who)
        fprintf(file, "  ghosts busy   %.1f%% of the run; most on node %d, %.1f%%\n",
                100 * busy.mean, busy.who->node, 100 * busy.most);
    else
        fputs("  ghosts busy   there are none\n", file);
    describe_cost(report, file);
    fprintf(file,
            "  effect        up to %.3f s saved and %.3f s spent, over all ranks; time the job "
            "against %s\n",
            (double)total->saved / SECOND, (double)total->spent / SECOND,
            report->is_by_wraith_run ? "--plain" : "one without Wraith");
    advise(report, waiting, busy, file);
}
