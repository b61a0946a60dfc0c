/* What the whole job did, for WRAITH_REPORT and WRAITH_SUMMARY. */
#ifndef STATS_REPORT_H
#define STATS_REPORT_H

#include "job/job.h"
#include "stats/stats.h"

#include <stdio.h>

struct report {
    int size, ranks, nodes;
    const struct process *processes;
    const struct stats *stats; /* by process */
    struct stats total;        /* their sum, but with the longest lifetime */
    const struct window_stats *windows;
    int window_count;
    bool is_by_wraith_run; /* and otherwise the user has chosen the number of processes */
};

/* In process 0: opens the files. */
void report_open(void);

/* Collective over all processes. */
void report_write(void);

/* report_json.c and report_summary.c */
void report_print_json(const struct report *report, FILE *file);
void report_print_summary(const struct report *report, FILE *file);

#endif
