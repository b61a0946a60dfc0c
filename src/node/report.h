/* What the job did, for WRAITH_REPORT. */
#ifndef NODE_REPORT_H
#define NODE_REPORT_H

#include <stdint.h>

enum counter {
    COUNT_DIRECT,
    COUNT_GHOST,
    COUNT_HOST,
    COUNT_SERVED,
    COUNT_PASSED_THROUGH,
    COUNT_GHOST_REQUESTS,
    COUNT_GHOST_WAKEUPS,
    COUNT_GHOST_CPU_TIME,
    COUNTERS
};

/* This process's share. Under the guard. */
extern int64_t report_counts[COUNTERS];

/* In process 0: opens the file, so that a bad path shows at once and a change of directory does
 * no harm. A failure is reported, and the job goes on without a report. */
void report_open(void);

/* Collective over all processes. Sums the counts and writes the file. */
void report_write(void);

#endif
