/* Prints the summary of a made-up job of 100 s on two nodes of 8 ranks.
 *
 * usage: advise GHOSTS_PER_NODE BUSY_SECONDS WAIT_SECONDS MILLIONS_OF_WAKEUPS BUSY_GHOSTS_PER_NODE
 *        [bare]
 */
#include "stats/report.h"
#include "util/base.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    enum { RANKS = 8 };
    static struct process processes[4 * RANKS];
    static struct stats stats[4 * RANKS];
    long values[5];
    for (int i = 0; i < 5; i++)
        values[i] = i + 1 < argc ? strtol(argv[i + 1], NULL, 10) : 0;
    int per_node = RANKS + (int)clamp(values[0], 1, RANKS);
    struct report report = {2 * per_node, 2 * RANKS, 2,
                            processes,    stats,     .is_by_wraith_run = argc < 7};
    report.total.requests = report.total.usage.operations[ROUTE_GHOST] = 100000000;
    report.total.wakeups = values[3] * 1000000;
    report.total.usage.wait = report.ranks * values[2] * SECOND;
    for (int i = 0; i < report.size; i++) {
        int node = i / per_node, place = i % per_node;
        processes[i].node = node;
        processes[i].rank = place < RANKS ? node * RANKS + place : NO_PROCESS;
        stats[i] = (struct stats){
            .lifetime = 100 * SECOND,
            .usage.wait = values[2] * SECOND,
            .busy_time = place - RANKS < values[4] ? values[1] * SECOND : 0,
        };
    }
    report_print_summary(&report, stdout);
    return EXIT_SUCCESS;
}
