#include "compare.h"

#include <err.h>
#include <math.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "benchmarks.h"
#include "process.h"
#include "results.h"

enum mode { PLAIN, THREAD, WRAITH, MODE_COUNT };
static const struct column columns[MODE_COUNT] = {
    [PLAIN] = {"plain", "plain MPI"},
    [THREAD] = {"thread", "progress thread"},
    [WRAITH] = {"wraith", "Wraith"},
};

#ifdef OPEN_MPI
static const bool is_mpich = false;
#else
static const bool is_mpich = true;
#endif

struct layout {
    int nodes;
    char title[64];
    struct results results;
};

struct comparison {
    const struct options *options;
    char *self, *launcher;
    int layout_count;
    struct layout layouts[2];
    bool correct;
};

static void find_programs(struct comparison *comparison)
{
    char *self = comparison->self = realpath("/proc/self/exe", NULL);
    if (!self || asprintf(&comparison->launcher, "%.*s/wraith-run",
                          (int)(strrchr(self, '/') - self), self) < 0)
        err(1, "cannot find this program's folder");
    if (access(comparison->launcher, X_OK) != 0)
        err(1, "compare needs %s", comparison->launcher);
}

static void add_layout(struct comparison *comparison, int nodes, const char *kind)
{
    struct layout *layout = &comparison->layouts[comparison->layout_count++];
    layout->nodes = nodes;
    layout->results = (struct results){.columns = columns, .column_count = MODE_COUNT};
    int ranks = comparison->options->number[RANKS];
    if (nodes == 1)
        snprintf(layout->title, sizeof layout->title, "%d ranks on one node", ranks);
    else
        snprintf(layout->title, sizeof layout->title, "%d ranks on %d %s", ranks, nodes, kind);
}

static void choose_layouts(struct comparison *comparison)
{
    const struct options *options = comparison->options;
    if (options->hosts) {
        int hosts = 1;
        for (const char *c = options->hosts; *c && hosts < options->number[RANKS]; c++)
            hosts += *c == ',';
        add_layout(comparison, hosts, "hosts");
    } else if (options->number[NODES]) {
        add_layout(comparison, options->number[NODES], "simulated nodes");
    } else {
        add_layout(comparison, 1, "simulated nodes");
        add_layout(comparison, 2, "simulated nodes");
    }
}

static struct words make_command(const struct comparison *comparison, const struct layout *layout,
                                 enum mode mode)
{
    const struct options *options = comparison->options;
    struct words command = {0};
    words_add(&command, "%s", comparison->launcher);
    words_add(&command, "-n");
    words_add(&command, "%d", options->number[RANKS]);
    if (options->hosts)
        words_add(&command, "--hosts=%s", options->hosts);
    else
        words_add(&command, "--simulate-nodes=%d", layout->nodes);
    if (mode != WRAITH)
        words_add(&command, "--plain");
    words_add(&command, "%s", comparison->self);
    words_add(&command, "--tsv");
    options_forward(options, &command);
    return command;
}

/* Fills one column. A launch that fails leaves it empty and returns false. */
static bool launch(const struct comparison *comparison, struct layout *layout, enum mode mode)
{
    const char *title = columns[mode].title;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "Measuring %s, %s\n", title, layout->title);

    /* Settings left in the environment must not make a column something other than its title. */
    setenv("MPIR_CVAR_ASYNC_PROGRESS", mode == THREAD ? "1" : "0", 1);
    unsetenv("WRAITH_DISABLE");

    struct words command = make_command(comparison, layout, mode);
    int timeout = comparison->options->number[TIMEOUT];
    char *output;
    int status = process_run(&command, timeout, &output);
    bool measured = false;
    if (status == PROCESS_TIMED_OUT)
        warnx("%s, %s: stopped after %d s. Raise --timeout.", title, layout->title, timeout);
    else if (status != 0)
        warnx("%s, %s: failed with exit status %d.\n%s", title, layout->title, status, output);
    else if (results_read_tsv(&layout->results, mode, output) == 0)
        warnx("%s, %s: printed no figures.", title, layout->title);
    else
        measured = true;
    free(output);
    words_free(&command);
    return measured;
}

/* Says what would otherwise mislead. */
static void print_notes(const struct options *options)
{
    puts("us: microseconds, lower is better. GB/s: higher is better.\n"
         "%: the share of the cores' time spent computing, higher is better.");
    if (options->selected >> DEFAULT_BENCHMARK_COUNT)
        puts("M/s: millions of operations a second. Only Wraith has figures for its extensions.");
    if (!is_mpich)
        puts("Open MPI has no progress thread to measure, and only Wraith sees simulated nodes.");
    if (options->hosts)
        return;
    if (options->number[NODES] != 1)
        puts("Simulated nodes share this host, so their figures include no network.");
    cpu_set_t cpus;
    if (is_mpich && sched_getaffinity(0, sizeof cpus, &cpus) == 0 &&
        CPU_COUNT(&cpus) < 2 * options->number[RANKS])
        printf("MPICH's progress threads spin, and do better with %d CPUs than with the %d here.\n",
               2 * options->number[RANKS], CPU_COUNT(&cpus));
}

static void print_ratios(const struct results *results)
{
    const struct row *worst = NULL;
    double logarithms = 0, most = 0;
    int count = 0;
    for (const struct row *row = results->rows; row < results->rows + results->row_count; row++) {
        double ratio = row->value[WRAITH] / row->value[PLAIN];
        if (strcmp(row->benchmark, IDLE_TARGET) != 0 || !isfinite(ratio))
            continue;
        logarithms += log(ratio);
        count++;
        if (ratio > most) {
            most = ratio;
            worst = row;
        }
    }
    if (worst)
        printf(IDLE_TARGET
               ", Wraith's time over plain MPI's: geometric mean %.2f, worst %.2f (%s)\n",
               exp(logarithms / count), most, worst->name);
}

static void print_tables(const struct comparison *comparison)
{
    for (int i = 0; i < comparison->layout_count; i++) {
        printf("%s\n", comparison->layouts[i].title);
        results_print_table(&comparison->layouts[i].results);
        print_ratios(&comparison->layouts[i].results);
        putchar('\n');
    }
    print_notes(comparison->options);
}

static void print_tsv(const struct comparison *comparison)
{
    fputs("nodes\tbenchmark\tcase\tunit", stdout);
    for (enum mode mode = 0; mode < MODE_COUNT; mode++)
        printf("\t%s", columns[mode].key);
    putchar('\n');
    for (int i = 0; i < comparison->layout_count; i++) {
        char nodes[16];
        snprintf(nodes, sizeof nodes, "%d\t", comparison->layouts[i].nodes);
        results_print_tsv(&comparison->layouts[i].results, nodes);
    }
}

static void print_json(const struct comparison *comparison)
{
    results_open_json(comparison->options->number[RANKS], comparison->correct);
    fputs("\"layouts\": [", stdout);
    for (int i = 0; i < comparison->layout_count; i++) {
        printf("%s{\"nodes\": %d, \"results\": ", i ? ", " : "", comparison->layouts[i].nodes);
        results_print_json(&comparison->layouts[i].results);
        putchar('}');
    }
    puts("]}");
}

int compare_run(const struct options *options)
{
    struct comparison comparison = {.options = options, .correct = true};
    find_programs(&comparison);
    choose_layouts(&comparison);
    for (int i = 0; i < comparison.layout_count; i++)
        for (enum mode mode = 0; mode < MODE_COUNT; mode++)
            if (mode != THREAD || is_mpich)
                comparison.correct &= launch(&comparison, &comparison.layouts[i], mode);

    if (options->format == FORMAT_JSON)
        print_json(&comparison);
    else if (options->format == FORMAT_TSV)
        print_tsv(&comparison);
    else
        print_tables(&comparison);
    free(comparison.launcher);
    free(comparison.self);
    return comparison.correct ? 0 : 1;
}
