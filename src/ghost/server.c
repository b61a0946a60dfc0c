#include "ghost/server.h"

#include "ghost/backlog.h"
#include "ghost/porter.h"
#include "ghost/traffic.h"
#include "node/doorbell.h"
#include "node/report.h"

#include <sys/prctl.h>

#define LINGER_ON_SHARED_CORE (20 * MICROSECOND)
#define LINGER_ON_OWN_CORE (20 * MILLISECOND)
#define SHORTEST_NAP (20 * MICROSECOND)
#define LONGEST_NAP (5 * MILLISECOND)

/* New messages come before bulky work, but not for ever. */
enum { ARRIVALS_PER_STEP = 32 };

static bool stopping;
static int arrivals; /* since the last step of the backlog */

int64_t server_linger(bool has_own_core)
{
    return has_own_core ? LINGER_ON_OWN_CORE : LINGER_ON_SHARED_CORE;
}

static void await_message(void)
{
    struct task *task = task_new();
    PMPI_Irecv(&task->message, sizeof task->message, MPI_BYTE, MPI_ANY_SOURCE, TAG_MESSAGE,
               job.everyone, traffic_add(task));
}

static void admit(struct task *task, int origin)
{
    enum command command = task->message.header.command;
    if (command == COMMAND_STOP) {
        stopping = true;
        task_free(task);
        return;
    }
    task->origin = origin;
    task_resolve(task);
    if (command == COMMAND_OPERATE)
        backlog_admit(task);
    else
        porter_admit(task);
    await_message();
    arrivals++;
    report_counts[COUNT_GHOST_REQUESTS]++;
}

static void move_on(struct task *task, const MPI_Status *status)
{
    if (task->stage == TASK_ARRIVING)
        admit(task, status->MPI_SOURCE);
    else if (task->stage == TASK_RECEIVING)
        task->stage = TASK_READY;
    else
        backlog_retire(task);
}

/* Returns whether there was anything to do. */
static bool serve(void)
{
    int before = arrivals;
    bool worked = traffic_advance(move_on);
    if (arrivals == before || arrivals >= ARRIVALS_PER_STEP) {
        arrivals = 0;
        worked |= backlog_step();
    }
    return porter_step() || worked;
}

void server_run(int64_t linger)
{
    prctl(PR_SET_TIMERSLACK, (unsigned long)MICROSECOND, 0UL, 0UL, 0UL);
    int64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    int64_t last_sign = 0;  /* of life: some work, or a ring */
    bool expecting = false; /* a ring has come, and no work since */
    await_message();
    while (!stopping || traffic_count() > 0) {
        bool worked = serve();
        int64_t now = clock_now();
        if (worked) {
            last_sign = now;
            expecting = false;
        } else if (now - last_sign >= linger) {
            /* Nobody rings for a transfer that is under way, or for a message that a ring has
             * overtaken. For those we look again soon, and then less and less often. */
            bool watchful = expecting || traffic_count() > 1 || !doorbell_works();
            int64_t nap = clamp((now - last_sign) / 2, SHORTEST_NAP, LONGEST_NAP);
            report_counts[COUNT_GHOST_WAKEUPS]++;
            if (doorbell_sleep(watchful ? nap : LONGEST_NAP)) {
                last_sign = clock_now();
                expecting = true;
            }
        }
    }
    report_counts[COUNT_GHOST_CPU_TIME] = clock_read(CLOCK_PROCESS_CPUTIME_ID) - cpu_time;
}

void server_stop_all(void)
{
    struct header stop = {.command = COMMAND_STOP};
    for (int process = 0; process < job.size; process++) {
        if (job_is_ghost(process)) {
            PMPI_Send(&stop, sizeof stop, MPI_BYTE, process, TAG_MESSAGE, job.everyone);
            doorbell_ring(process);
        }
    }
}
