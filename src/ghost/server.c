#include "ghost/server.h"

#include "ghost/backlog.h"
#include "ghost/coll_server.h"
#include "ghost/dispatch.h"
#include "ghost/idle.h"
#include "ghost/inbox.h"
#include "ghost/load.h"
#include "ghost/lock_server.h"
#include "ghost/traffic.h"
#include "job/doorbell.h"
#include "job/watchdog.h"
#include "memory/view.h"
#include "stats/stats.h"

#include <sys/resource.h>

/* New messages come before bulky work, but not for ever. */
enum { ARRIVALS_PER_STEP = 32 };

/* A ghost that never comes to rest must release freed pages too. */
enum { PASSES_PER_CATCH_UP = 4096 };

#define LONGEST_IDLE_PASS (5 * MICROSECOND)

static int arrivals; /* since the last step of the backlog */

static void move_on(struct task *task, const MPI_Status *status)
{
    if (task->stage == TASK_ARRIVING)
        arrivals += inbox_take(task, status);
    else
        dispatch_move_on(task);
}

static void rest(void)
{
    unsigned stages = traffic_stages();
    unsigned moving = 1U << TASK_RECEIVING | 1U << TASK_PARCEL_IN | 1U << TASK_PARCEL_OUT;
    pressure_note_idleness();
    vigil_look();
    rest_if_due(stages & moving, stages & 1U << TASK_ANSWERING, relay_is_waiting());
}

static void serve(void)
{
    int64_t start = job.wants_report ? clock_now() : 0;
    bool listening = inbox_listen();
    int before = arrivals;
    bool worked = traffic_advance(move_on), arrived = arrivals != before;
    if (!arrived || arrivals >= ARRIVALS_PER_STEP) {
        arrivals = 0;
        worked |= backlog_step();
        worked |= relay_step();
    }
    worked |= porter_step();
    /* A long pass that ended nothing has moved data inside the host. */
    if (start &&
        (worked || (traffic_count() > listening && clock_now() - start > LONGEST_IDLE_PASS)))
        tally.busy_time += clock_now() - start;
    if (worked)
        rest_note_work(arrived);
    else if (!inbox_note_idleness())
        rest();
}

void server_run(void)
{
    int64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    for (unsigned passes = 1; !inbox_is_closed() || traffic_count() > 0; passes++) {
        serve();
        if (passes % PASSES_PER_CATCH_UP == 0)
            view_catch_up();
    }
    tally.cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID) - cpu_time;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    tally.peak_resident = usage.ru_maxrss * KIB;
}

void server_stop_node(void)
{
    struct header stop = {.command = COMMAND_STOP};
    const struct node *node = job_node_of(job.self);
    for (int i = node->first_ghost; i < node->first_ghost + node->ghosts; i++) {
        PMPI_Send(&stop, sizeof stop, MPI_BYTE, job.ghosts[i], TAG_MESSAGE, job.everyone);
        doorbell_ring(job.ghosts[i]);
    }
}
