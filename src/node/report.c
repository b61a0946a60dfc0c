#include "node/report.h"

#include "config.h"
#include "node/base.h"
#include "node/job.h"
#include "node/log.h"
#include "node/settings.h"
#include "node/wait.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

int64_t report_counts[COUNTERS];

static FILE *file;

static void complain(void)
{
    log_message("cannot write WRAITH_REPORT=%s: %s.", settings.report, strerror(errno));
}

void report_open(void)
{
    if (!settings.report)
        return;
    file = fopen(settings.report, "we");
    if (!file)
        complain();
}

static void print(const int64_t *total)
{
    fprintf(file, "{\n  \"version\": \"%s\",\n", PACKAGE_VERSION);
    fprintf(file, "  \"ranks\": %d,\n  \"ghosts\": %d,\n  \"nodes\": %d,\n", job.ranks,
            job.size - job.ranks, job.nodes);
    fprintf(file,
            "  \"operations\": {\"direct\": %" PRId64 ", \"ghost\": %" PRId64 ", \"host\": %" PRId64
            "},\n",
            total[COUNT_DIRECT], total[COUNT_GHOST], total[COUNT_HOST]);
    fprintf(file, "  \"windows\": {\"served\": %" PRId64 ", \"passed_through\": %" PRId64 "},\n",
            total[COUNT_SERVED], total[COUNT_PASSED_THROUGH]);
    /* Not %f, which would write a decimal comma in some of the program's locales. */
    fprintf(file,
            "  \"ghost_activity\": {\"requests\": %" PRId64 ", \"wakeups\": %" PRId64
            ", \"cpu_seconds\": %" PRId64 ".%09" PRId64 "}\n}\n",
            total[COUNT_GHOST_REQUESTS], total[COUNT_GHOST_WAKEUPS],
            total[COUNT_GHOST_CPU_TIME] / SECOND, total[COUNT_GHOST_CPU_TIME] % SECOND);
}

void report_write(void)
{
    if (!job.wants_report)
        return;
    int64_t total[COUNTERS];
    MPI_Request request;
    PMPI_Ireduce(report_counts, total, COUNTERS, MPI_INT64_T, MPI_SUM, 0, job.everyone, &request);
    wait_for_requests(1, &request);
    if (!file)
        return;
    print(total);
    if (fclose(file) != 0)
        complain();
    file = NULL;
}
