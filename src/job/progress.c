#include "job/progress.h"

#include "job/job.h"
#include "job/parting.h"
#include "job/watchdog.h"
#include "util/base.h"

#include <assert.h>
#include <sched.h>
#include <sys/prctl.h>

/* A yield reaches only processes of our own scheduling group, and with autogroups each rank has
 * its own. Past this time a wait on an oversubscribed machine therefore sleeps. */
#define YIELDING_TIME (200 * MICROSECOND)
#define NAP (20 * MICROSECOND)
#define SHORTEST_SLEEP (25 * MICROSECOND)

enum { PAUSES_PER_CHECK = 64, PAUSES_PER_YIELD = 512 };

/* A short turn sees an answer sooner. So a wait that has the core to itself looks at the clock and
 * at the ghosts only once in so many. */
enum { TURNS_PER_REVIEW = 8 };

static struct {
    struct progress_source *sources;
    unsigned calls;
    uint64_t waits, current_wait;
    int64_t now;     /* 0 until somebody asks */
    bool is_brisk;   /* this turn of a wait has no review */
    bool has_polled; /* the MPI library, since the last progress */
} engine;

_Thread_local bool progress_is_running __attribute__((tls_model("initial-exec")));

void progress_register(struct progress_source *source)
{
    source->next = engine.sources;
    engine.sources = source;
}

void progress_deregister(struct progress_source *source)
{
    struct progress_source **link = &engine.sources;
    while (*link != source)
        link = &(*link)->next;
    *link = source->next;
}

bool progress(void)
{
    assert(!progress_is_running);
    progress_is_running = true;
    engine.calls++;
    if (!engine.is_brisk)
        engine.now = 0;
    enum progress most = engine.has_polled ? PROGRESS_POLLED : PROGRESS_IDLE;
    for (const struct progress_source *source = engine.sources; source; source = source->next)
        if (source->advance)
            most = (enum progress)larger(most, source->advance(source->state));
    if (most == PROGRESS_IDLE)
        PMPI_Iprobe(MPI_ANY_SOURCE, JOB_TAG_UNUSED, job.everyone, &(int){0}, MPI_STATUS_IGNORE);
    progress_is_running = engine.has_polled = false;
    return most == PROGRESS_MADE;
}

unsigned progress_calls(void)
{
    return engine.calls;
}

int64_t progress_time(void)
{
    if (!engine.now)
        engine.now = clock_now();
    return engine.now;
}

uint64_t progress_current_wait(void)
{
    return progress_is_running ? engine.current_wait : 0;
}

void progress_note_poll(void)
{
    engine.has_polled = true;
}

bool progress_test(MPI_Request *request)
{
    int done = 0;
    int error = UNLOCKED(PMPI_Test(request, &done, MPI_STATUS_IGNORE));
    engine.has_polled = !error && !done;
    return error || done;
}

static void count_pause(struct wait *wait)
{
    if (++wait->pauses % PAUSES_PER_CHECK == 0)
        watchdog_check();
}

void wait_back_off(struct wait *wait)
{
    count_pause(wait);
    if (!job.oversubscribed && !global_lock_needed)
        return;
    int64_t now = clock_now();
    if (!wait->quiet_since)
        wait->quiet_since = now;
    if (!job.oversubscribed || now - wait->quiet_since < YIELDING_TIME) {
        sched_yield();
    } else {
        struct timespec nap = clock_timespec(NAP);
        nanosleep(&nap, NULL);
    }
}

/* The copier may need our very core, and a yield does not reach it. So we sleep, at first for about
 * as long as its copy must take. */
static void sleep_through_copy(struct wait *wait, int64_t time)
{
    struct timespec nap = clock_timespec(larger(wait->quiet_since ? 0 : time, SHORTEST_SLEEP));
    if (!wait->quiet_since)
        wait->quiet_since = clock_now();
    watchdog_check();
    /* The thread is the program's, and Linux would add 50 microseconds. */
    int slack = prctl(PR_GET_TIMERSLACK, 0UL, 0UL, 0UL, 0UL);
    prctl(PR_SET_TIMERSLACK, (unsigned long)MICROSECOND, 0UL, 0UL, 0UL);
    nanosleep(&nap, NULL);
    prctl(PR_SET_TIMERSLACK, (unsigned long)larger(slack, 0), 0UL, 0UL, 0UL);
}

bool wait_should_give_way(void)
{
    if (!job.oversubscribed || engine.is_brisk)
        return false;
    bool should = job.is_crowded;
    for (const struct progress_source *source = engine.sources; source; source = source->next)
        should = should || (source->awaits_ghost && source->awaits_ghost(source->state));
    return should;
}

/* Before Linux 6.12, a ghost that has been rung may not get to say that it is awake. The program's
 * other threads may be on our core too. */
static void stay(struct wait *wait)
{
    wait->quiet_since = 0;
    count_pause(wait);
    if (global_lock_needed)
        sched_yield();
    else if (job.oversubscribed && wait->pauses % PAUSES_PER_YIELD == 0)
        parting_yield();
}

static void review(struct wait *wait)
{
    int64_t copying = 0;
    for (const struct progress_source *source = engine.sources; source; source = source->next)
        if (job.oversubscribed && source->copy_time)
            copying += source->copy_time(source->state);
    bool gives_way = wait_should_give_way();
    if (job.oversubscribed && !global_lock_needed)
        parting_note_cpu();
    if (!copying && !gives_way && !global_lock_needed)
        wait->brisk_turns = TURNS_PER_REVIEW - 1;
    global_unlock();
    if (copying)
        sleep_through_copy(wait, copying);
    else if (gives_way)
        wait_back_off(wait);
    else
        stay(wait);
    global_lock();
}

void wait_turn(struct wait *wait)
{
    if (!wait->number)
        wait->number = ++engine.waits;
    bool is_brisk = wait->brisk_turns > 0;
    wait->brisk_turns -= is_brisk;
    engine.current_wait = wait->number;
    engine.is_brisk = is_brisk;
    bool moved = progress();
    engine.current_wait = 0;
    engine.is_brisk = false;
    if (moved)
        wait->quiet_since = wait->brisk_turns = 0;
    else if (is_brisk)
        stay(wait);
    else
        review(wait);
}

void wait_for_requests(int count, MPI_Request *requests, const char *what)
{
    global_lock();
    for (int i = 0; i < count; i++)
        WAIT_UNTIL(progress_test(&requests[i]), stuck_say, MPI_WIN_NULL, "%s", what);
    global_unlock();
}

void wait_allgather(const void *mine, void *all, int bytes, MPI_Comm comm)
{
    WAIT_FOR_CALL(comm == job.everyone ? WAIT_FOR_START : WAIT_FOR_WINDOW, PMPI_Iallgather, mine,
                  bytes, MPI_BYTE, all, bytes, MPI_BYTE, comm);
}
