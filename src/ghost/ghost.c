#include "ghost/ghost.h"

#include "ghost/idle.h"
#include "ghost/partitions.h"
#include "ghost/server.h"
#include "job/doorbell.h"
#include "job/watchdog.h"
#include "memory/view.h"
#include "stats/stats.h"

#include <sys/resource.h>

/* A ghost that is never idle must see to freed pages and partitions too. */
enum { PASSES_PER_CATCH_UP = 4096 };

static void sleep_if_due(struct idle *idle, struct server *server, struct partitions *partitions)
{
    unsigned stages = 0, moving = 1U << TASK_RECEIVING | 1U << TASK_COLL_IN | 1U << TASK_COLL_OUT;
    for (int i = 0; i < server->traffic.count; i++)
        stages |= 1U << server->traffic.tasks[i]->stage;
    watchdog_check();
    partitions_step(partitions);
    idle_sleep_if_due(idle, stages & moving, stages & 1U << TASK_ANSWERING,
                      server->collectives.started > 0 || partitions->state == PARTITIONS_JOINING);
    server->awake_since = idle->promised ? 0 : idle->woke;
}

void ghost_run(int64_t linger)
{
    int64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    struct server server;
    struct partitions partitions = {0};
    struct idle idle = idle_start(linger);
    server_init(&server);
    progress_register(&server.source);
    for (unsigned passes = 1; !server.inbox.closed || server.traffic.count > 0; passes++) {
        if (progress())
            idle_note_work(&idle, server.has_arrival);
        else
            sleep_if_due(&idle, &server, &partitions);
        if (passes % PASSES_PER_CATCH_UP == 0) {
            view_catch_up();
            partitions_step(&partitions);
        }
    }
    progress_deregister(&server.source);
    stats.cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID) - cpu_time;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    stats.peak_resident = usage.ru_maxrss * KIB;
}

void ghost_stop_node(void)
{
    struct header stop = {.command = COMMAND_STOP};
    doorbell_tell_node(&stop, sizeof stop, TAG_MESSAGE);
}
