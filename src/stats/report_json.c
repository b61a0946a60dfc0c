#include "config.h"
#include "stats/output.h"
#include "stats/report.h"
#include "util/base.h"

#include <inttypes.h>

/* Not %f, which would write a decimal comma in some of the program's locales. */
static void print_billionths(FILE *file, const char *key, int64_t value)
{
    char text[32];
    json_decimal(text, value, 9);
    fprintf(file, "\"%s\": %s", key, text);
}

static void print_routes(FILE *file, const char *key, const int64_t values[ROUTES])
{
    fprintf(file, "\"%s\": ", key);
    for (int route = 0; route < ROUTES; route++)
        fprintf(file, "%s\"%s\": %" PRId64, route ? ", " : "{", route_names[route], values[route]);
    fputc('}', file);
}

static void print_usage(FILE *file, const struct usage *usage, const char *separator)
{
    print_routes(file, "operations", usage->operations);
    fputs(separator, file);
    print_routes(file, "bytes", usage->bytes);
    fputs(separator, file);
    print_billionths(file, "wait_seconds", usage->wait);
}

/* Leaves the object open. */
static void print_thread(FILE *file, const struct thread_stats *thread)
{
    fprintf(file,
            "\"progress_thread\": {\"wakeups\": %" PRId64 ", \"moves\": %" PRId64
            ", \"messages\": %" PRId64 ", ",
            thread->wakeups, thread->moves, thread->messages);
    fprintf(file, "\"pauses\": %" PRId64 ", \"rings\": %" PRId64 ", ", thread->pauses,
            thread->rings);
    print_billionths(file, "moving_seconds", thread->moving_time);
    fputs(", ", file);
    print_billionths(file, "cpu_seconds", thread->cpu_time);
}

static void print_totals(const struct report *report, FILE *file)
{
    const struct stats *total = &report->total;
    fprintf(file, "{\n  \"version\": \"%s\",\n", PACKAGE_VERSION);
    fprintf(file, "  \"ranks\": %d,\n  \"ghosts\": %d,\n  \"nodes\": %d,\n  ", report->ranks,
            report->size - report->ranks, report->nodes);
    print_billionths(file, "seconds", total->lifetime);
    fputs(",\n  ", file);
    print_usage(file, &total->usage, ",\n  ");
    fputs(",\n  ", file);
    print_billionths(file, "saved_seconds", total->saved);
    fputs(",\n  ", file);
    print_billionths(file, "spent_seconds", total->spent);
    int64_t passed = 0;
    for (int i = PASS_NONE + 1; i < PASS_REASONS; i++)
        passed += total->windows[i];
    fprintf(file, ",\n  \"windows\": {\"served\": %" PRId64 ", \"passed_through\": %" PRId64 "},\n",
            total->windows[PASS_NONE], passed);
    fprintf(file, "  \"ghost_activity\": {\"requests\": %" PRId64 ", \"wakeups\": %" PRId64 ", ",
            total->requests, total->wakeups);
    print_billionths(file, "cpu_seconds", total->cpu_time);
    fputs("},\n  ", file);
    print_thread(file, &total->thread);
    fputc('}', file);
}

static void print_rank(const struct process *process, const struct stats *one, FILE *file)
{
    fprintf(file, "\"rank\": %d, \"node\": %d, ", process->rank, process->node);
    print_billionths(file, "seconds", one->lifetime);
    fputs(", ", file);
    print_usage(file, &one->usage, ", ");
    fprintf(file, ", \"messages\": %" PRId64 ", \"table_bytes\": %" PRId64 ", ", one->messages,
            one->table_bytes);
    fprintf(file, "\"served\": %" PRId64 ", \"recalls\": %" PRId64 ", ", one->requests,
            one->recalls);
    print_thread(file, &one->thread);
    if (one->thread.state == THREAD_ON)
        fputs(", \"off_because\": null}", file);
    else
        fprintf(file, ", \"off_because\": \"%s\"}", thread_causes[one->thread.state]);
}

static void print_ghost(const struct process *process, const struct stats *one, FILE *file)
{
    fprintf(file,
            "\"node\": %d, \"own_core\": %s, \"requests\": %" PRId64 ", \"bytes\": %" PRId64
            ", \"wakeups\": %" PRId64 ", ",
            process->node, one->has_own_core ? "true" : "false", one->requests, one->bytes,
            one->wakeups);
    print_billionths(file, "busy_seconds", one->busy_time);
    fputs(", ", file);
    print_billionths(file, "busy_share",
                     (int64_t)(1e9 * (double)one->busy_time / (double)larger(one->lifetime, 1)));
    fputs(", ", file);
    print_billionths(file, "cpu_seconds", one->cpu_time);
    fprintf(file, ", \"parcels\": %" PRId64 ", \"peak_resident_bytes\": %" PRId64, one->messages,
            one->peak_resident);
}

static void print_processes(const struct report *report, bool ghosts, FILE *file)
{
    fprintf(file, ",\n  \"%s\": [", ghosts ? "per_ghost" : "per_rank");
    for (int i = 0, printed = 0; i < report->size; i++) {
        if ((report->processes[i].rank == NO_PROCESS) != ghosts)
            continue;
        fprintf(file, "%s\n    {\"process\": %d, ", printed++ ? "," : "", i);
        (ghosts ? print_ghost : print_rank)(&report->processes[i], &report->stats[i], file);
        fputc('}', file);
    }
    fputs("\n  ]", file);
}

static void print_window(const struct report *report, const struct window_stats *window, FILE *file)
{
    char name[JSON_GROWTH * sizeof window->name];
    *json_string(name, window->name) = '\0';
    const char *flavour = window->flavour == MPI_WIN_FLAVOR_ALLOCATE  ? "allocate"
                          : window->flavour == MPI_WIN_FLAVOR_CREATE  ? "create"
                          : window->flavour == MPI_WIN_FLAVOR_DYNAMIC ? "dynamic"
                                                                      : "shared";
    if (window->leader == NO_PROCESS)
        fputs("\"id\": \"others\", \"name\": \"\", \"flavour\": null, \"ranks\": null", file);
    else
        fprintf(file, "\"id\": \"%d.%d\", \"name\": %s, \"flavour\": \"%s\", \"ranks\": %d",
                report->processes[window->leader].rank, window->serial, name, flavour,
                window->ranks);
    fprintf(file, ", \"count\": %" PRId64 ", \"passed_through_because\": ", window->count);
    if (window->reason == PASS_NONE)
        fputs("null, ", file);
    else
        fprintf(file, "\"%s\", ", pass_reasons[window->reason].cause);
    print_usage(file, &window->usage, ", ");
}

void report_print_json(const struct report *report, FILE *file)
{
    print_totals(report, file);
    print_processes(report, false, file);
    print_processes(report, true, file);
    fputs(",\n  \"per_window\": [", file);
    for (int i = 0; i < report->window_count; i++) {
        fputs(i ? ",\n    {" : "\n    {", file);
        print_window(report, &report->windows[i], file);
        fputc('}', file);
    }
    fputs("\n  ]\n}\n", file);
}
