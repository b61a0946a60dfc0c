#include "job/progress.h"

#include "job/job.h"
#include "job/stuck.h"
#include "job/watchdog.h"
#include "util/base.h"
#include "util/global_lock.h"

#include <sched.h>
#include <sys/prctl.h>

/* A yield reaches only processes of our own scheduling group, and with autogroups each rank has
 * its own. Past this time a wait on a crowded machine therefore sleeps. */
#define YIELDING_TIME (200 * MICROSECOND)
#define NAP (20 * MICROSECOND)

enum { PAUSES_PER_VIGIL = 64 };

void wait_pause(struct wait *wait)
{
    if (++wait->pauses % PAUSES_PER_VIGIL == 0)
        vigil_look();
    if (!job.crowded && !guard_needed)
        return;
    int64_t now = clock_now();
    if (!wait->since)
        wait->since = now;
    if (!job.crowded || now - wait->since < YIELDING_TIME) {
        sched_yield();
    } else {
        struct timespec nap = clock_timespec(NAP);
        nanosleep(&nap, NULL);
    }
}

void wait_pause_guarded(struct wait *wait)
{
    guard_leave();
    wait_pause(wait);
    guard_enter();
}

void wait_sleep_guarded(int64_t time)
{
    /* The thread is the program's, and Linux would add 50 microseconds. */
    int slack = prctl(PR_GET_TIMERSLACK, 0UL, 0UL, 0UL, 0UL);
    struct timespec nap = clock_timespec(time);
    guard_leave();
    vigil_look();
    prctl(PR_SET_TIMERSLACK, (unsigned long)MICROSECOND, 0UL, 0UL, 0UL);
    nanosleep(&nap, NULL);
    prctl(PR_SET_TIMERSLACK, (unsigned long)larger(slack, 0), 0UL, 0UL, 0UL);
    guard_enter();
}

void wait_drive_host(void)
{
    int found;
    PMPI_Iprobe(MPI_ANY_SOURCE, JOB_TAG_UNUSED, job.everyone, &found, MPI_STATUS_IGNORE);
}

int wait_for_requests(int count, MPI_Request *requests, const char *what)
{
    struct wait wait = {0};
    for (int i = 0; i < count;) {
        int done;
        int error = PMPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
        if (error)
            return error;
        if (done) {
            i++;
        } else {
            STUCK_EXPLAIN(&wait, MPI_WIN_NULL, "%s", what);
            wait_pause(&wait);
        }
    }
    return MPI_SUCCESS;
}
