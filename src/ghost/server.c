#include "ghost/server.h"

#include "ghost/backlog.h"
#include "ghost/porter.h"
#include "ghost/rest.h"
#include "ghost/traffic.h"
#include "node/doorbell.h"
#include "node/tally.h"
#include "node/trace.h"

/* New messages come before bulky work, but not for ever. */
enum { ARRIVALS_PER_STEP = 32 };

#define LONGEST_IDLE_PASS (5 * MICROSECOND)

/* MPICH 5.0.2 over UCX never completes a receive from any source whose message came first. 4.0 is
 * sound and the releases between are untested, so after 4.0 we probe, and then name the source. */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40100000
#define MUST_NAME_SOURCE true
#else
#define MUST_NAME_SOURCE false
#endif

static bool stopping;
static bool listening; /* a receive is posted for the next message */
static int arrivals;   /* since the last step of the backlog */

static void await_message(void)
{
    MPI_Status next = {.MPI_SOURCE = MPI_ANY_SOURCE};
    int found = true;
    if (MUST_NAME_SOURCE)
        PMPI_Iprobe(MPI_ANY_SOURCE, TAG_MESSAGE, job.everyone, &found, &next);
    listening = found;
    if (!listening)
        return;
    struct task *task = task_new();
    PMPI_Irecv(&task->message, sizeof task->message, MPI_BYTE, next.MPI_SOURCE, TAG_MESSAGE,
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
    task->arrival = trace_now();
    task_resolve(task);
    if (command == COMMAND_OPERATE)
        backlog_admit(task);
    else
        porter_admit(task);
    await_message();
    arrivals++;
    tally.requests++;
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

static void serve(void)
{
    int64_t start = job.wants_report ? clock_now() : 0;
    if (!listening)
        await_message();
    int before = arrivals;
    bool worked = traffic_advance(move_on), arrived = arrivals != before;
    if (!arrived || arrivals >= ARRIVALS_PER_STEP) {
        arrivals = 0;
        worked |= backlog_step();
    }
    worked |= porter_step();
    /* A long pass that ended nothing has moved data inside the host. */
    if (start &&
        (worked || (traffic_count() > listening && clock_now() - start > LONGEST_IDLE_PASS)))
        tally.busy_time += clock_now() - start;
    if (worked)
        rest_note_work(arrived);
    else
        rest_if_due(traffic_includes(TASK_RECEIVING), traffic_includes(TASK_ANSWERING));
}

void server_run(void)
{
    int64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    while (!stopping || traffic_count() > 0)
        serve();
    tally.cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID) - cpu_time;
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
