/* The command line of wraith-bench. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>

#include "patterns.h"
#include "process.h"

enum action { ACTION_MEASURE, ACTION_COMPARE, ACTION_HELP, ACTION_VERSION };
enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_TSV };
enum flavour { FLAVOUR_ALLOCATE, FLAVOUR_CREATE };

enum number {
    SAMPLE_MS,
    BUSY_MS,
    WORK_MS,
    TASK_MS,
    BLOCK_KIB,
    MESSAGE_KIB,
    ACCUMULATE_MIB,
    ITERATIONS,
    CORES, /* 0: one for each rank */
    RANKS, /* 0: any number; compare makes that 2 */
    NODES, /* 0: one, then two. From here on, for compare only. */
    TIMEOUT,
    NUMBER_COUNT,
};

struct options {
    enum action action;
    enum format format;
    enum flavour flavour;
    unsigned selected; /* bit i stands for benchmarks[i] */
    int number[NUMBER_COUNT];
    const struct pattern *pattern; /* NULL: all */
    const char *hosts;
    char error[256];
};

/* Returns false, with the reason in options->error, if the command line is wrong. */
bool options_parse(struct options *options, int argc, char **argv);

void options_print_help(void);

/* Adds the arguments that make another wraith-bench take the same measurements. */
void options_forward(const struct options *options, struct words *words);

#endif
