#include "ghost/server.h"

#include "ghost/backlog.h"
#include "ghost/dispatch.h"
#include "ghost/porter.h"
#include "ghost/pressure.h"
#include "ghost/relay.h"
#include "ghost/rest.h"
#include "ghost/traffic.h"
#include "node/doorbell.h"
#include "node/tally.h"
#include "node/vigil.h"
#include "win/gateway.h"

#include <sys/resource.h>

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

static struct message inbox;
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
    static struct task doorman = {.stage = TASK_ARRIVING};
    PMPI_Irecv(&inbox, sizeof inbox, MPI_BYTE, next.MPI_SOURCE, TAG_MESSAGE, job.everyone,
               traffic_add(&doorman));
}

static void admit(const MPI_Status *status)
{
    int size;
    PMPI_Get_count(status, MPI_BYTE, &size);
    stopping = !dispatch_admit(&inbox, size, status->MPI_SOURCE);
    if (stopping)
        return;
    await_message();
    arrivals++;
}

static void move_on(struct task *task, const MPI_Status *status)
{
    if (task->stage == TASK_ARRIVING)
        admit(status);
    else
        dispatch_move_on(task);
}

static void rest(void)
{
    unsigned stages = traffic_stages();
    unsigned moving = 1U << TASK_RECEIVING | 1U << TASK_PARCEL_IN | 1U << TASK_PARCEL_OUT;
    pressure_note_idleness();
    vigil_look();
    /* We cannot see what the host does for the host route. */
    rest_if_due(stages & moving, (stages & 1U << TASK_ANSWERING) || gateway.needs_ghosts,
                relay_is_waiting());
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
        worked |= relay_step();
    }
    worked |= porter_step();
    /* A long pass that ended nothing has moved data inside the host. */
    if (start &&
        (worked || (traffic_count() > listening && clock_now() - start > LONGEST_IDLE_PASS)))
        tally.busy_time += clock_now() - start;
    if (worked)
        rest_note_work(arrived);
    else
        rest();
}

void server_run(void)
{
    int64_t cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    while (!stopping || traffic_count() > 0)
        serve();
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
