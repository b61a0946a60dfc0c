#include "stats/report.h"

#include "job/launch.h"
#include "job/progress.h"
#include "job/settings.h"
#include "stats/gather.h"
#include "stats/output.h"
#include "util/base.h"
#include "util/log.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct output json, summary;

void report_open(void)
{
    json = output_open("WRAITH_REPORT", settings.report);
    /* wraith-run's file is closed to a rank in another user namespace. */
    bool is_out_of_reach = launch.processes && settings.summary &&
                           strncmp(settings.summary, "/proc/", strlen("/proc/")) == 0 &&
                           access(settings.summary, W_OK) != 0;
    summary = output_open("WRAITH_SUMMARY", is_out_of_reach ? "-" : settings.summary);
}

/* As unsigned, the shared records' NO_PROCESS sorts last. */
static int by_window(const void *left, const void *right)
{
    const struct window_stats *a = left, *b = right;
    if (a->leader != b->leader)
        return (unsigned)a->leader < (unsigned)b->leader ? -1 : 1;
    return a->serial - b->serial;
}

/* Leaves one record for each window, and returns how many. */
static int merge(struct window_stats *windows, int count)
{
    qsort(windows, count, sizeof *windows, by_window);
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (kept == 0 || by_window(&windows[kept - 1], &windows[i]) != 0) {
            windows[kept++] = windows[i];
            continue;
        }
        struct window_stats *sum = &windows[kept - 1];
        /* Of the ranks that named it, the first has its way. */
        if (*windows[i].name && (!*sum->name || windows[i].count))
            memcpy(sum->name, windows[i].name, sizeof sum->name);
        sum->count += windows[i].count;
        usage_add(&sum->usage, &windows[i].usage);
    }
    return kept;
}

/* Up a binomial tree, so that no process holds one window's records from many ranks. */
static struct window_stats *gather_windows(int *count)
{
    struct window_stats *windows = stats_list_windows(count);
    for (int distance = 1; distance < job.size; distance *= 2) {
        if (job.self & distance) {
            gather_send(count, sizeof *count, job.self - distance);
            gather_send(windows, *count * (int)sizeof *windows, job.self - distance);
            return windows;
        }
        if (job.self + distance >= job.size)
            continue;
        int more;
        gather_receive(&more, sizeof more, job.self + distance);
        windows = resize_or_die(windows, *count + more, sizeof *windows);
        gather_receive(windows + *count, more * (int)sizeof *windows, job.self + distance);
        *count = merge(windows, *count + more);
    }
    *count = merge(windows, *count);
    return windows;
}

static struct stats sum_of(const struct stats *each)
{
    struct stats total = {0};
    for (const struct stats *one = each; one < each + job.size; one++) {
        total.lifetime = larger(total.lifetime, one->lifetime);
        usage_add(&total.usage, &one->usage);
        for (int i = 0; i < PASS_REASONS; i++)
            total.windows[i] += one->windows[i];
        total.requests += job_is_ghost((int)(one - each)) ? one->requests : 0;
        total.saved += one->saved;
        total.spent += one->spent + one->thread.cpu_time + (one->has_own_core ? 0 : one->cpu_time);
        total.wakeups += one->wakeups;
        total.busy_time += one->busy_time;
        total.cpu_time += one->cpu_time;
        total.thread.wakeups += one->thread.wakeups;
        total.thread.cpu_time += one->thread.cpu_time;
        total.thread.moves += one->thread.moves;
        total.thread.moving_time += one->thread.moving_time;
        total.thread.pauses += one->thread.pauses;
        total.thread.rings += one->thread.rings;
        total.thread.messages += one->thread.messages;
    }
    return total;
}

void report_write(void)
{
    if (!job.wants_report)
        return;
    struct stats *each = allocate_or_die(job.self == 0 ? job.size : 0, sizeof *each);
    WAIT_FOR_CALL(WAIT_FOR_END, PMPI_Igather, &stats, sizeof stats, MPI_BYTE, each, sizeof stats,
                  MPI_BYTE, 0, job.everyone);
    int count;
    struct window_stats *windows = gather_windows(&count);
    if (job.self == 0) {
        struct report report = {job.size,     job.ranks, job.nodes, job.processes,       each,
                                sum_of(each), windows,   count,     launch.processes > 0};
        if (json.file)
            report_print_json(&report, json.file);
        if (summary.file)
            report_print_summary(&report, summary.file);
        output_close(&json);
        output_close(&summary);
    }
    free(windows);
    free(each);
}
