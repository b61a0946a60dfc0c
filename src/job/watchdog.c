#include "job/watchdog.h"

#include "job/job.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/log.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INTERVAL (250 * MILLISECOND)

/* Meanwhile the launcher may end the job, and it knows the cause. Or the process has finalised, and
 * the news is on its way. Looks are counted rather than time, which also passes while we are
 * suspended. */
enum { LOOKS_OF_GRACE = 6 };

static _Atomic int64_t next_look = INT64_MAX;
static int *neighbours, count, misses;
static pid_t watcher; /* and not its child, after a fork */

static pthread_t thread;
static bool has_thread;
static sem_t stop;

static void *keep_looking(void *unused)
{
    for (;;) {
        struct timespec next = clock_timespec(clock_read(CLOCK_REALTIME) + INTERVAL);
        if (sem_timedwait(&stop, &next) == 0)
            return unused;
        watchdog_check();
    }
}

/* Nobody else would miss a node's only ghost while its ranks compute or wait in the MPI library.
 * The program's signals must not come to this thread. */
static void watch_lone_ghost(void)
{
    sigset_t all, before;
    sigfillset(&all);
    sem_init(&stop, 0, 0);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    has_thread = pthread_create(&thread, NULL, keep_looking, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void watchdog_start(void)
{
    neighbours = allocate_or_die(job_node_of(job.self)->size, sizeof *neighbours);
    for (int process = 0; process < job.size; process++)
        if (process != job.self && job_shares_node(process))
            neighbours[count++] = process;
    watcher = getpid();
    next_look = clock_now() + INTERVAL;
    if (job_node_of(job.self)->ghosts == 1 && job.processes[job.self].index == 0)
        watch_lone_ghost();
}

void watchdog_stop(void)
{
    next_look = INT64_MAX;
    if (has_thread && getpid() == watcher) {
        sem_post(&stop);
        pthread_join(thread, NULL);
    }
    free(neighbours);
}

/* After Ctrl-C, Intel's launcher collects no rank until the ghosts have ended too. A ghost can
 * afford the descriptor, which the program would see in a rank. */
static bool is_zombie(pid_t pid)
{
    int process = job_is_ghost(job.self) ? (int)syscall(SYS_pidfd_open, pid, 0) : -1;
    if (process < 0)
        return false;
    bool is_readable = poll(&(struct pollfd){.fd = process, .events = POLLIN}, 1, 0) > 0;
    close(process);
    return is_readable;
}

static bool has_ended(pid_t pid)
{
    return kill(pid, 0) != 0 ? errno == ESRCH : is_zombie(pid);
}

static const struct process *find_dead(void)
{
    for (int i = 0; i < count; i++)
        if (has_ended(job.processes[neighbours[i]].pid))
            return &job.processes[neighbours[i]];
    return NULL;
}

void watchdog_check(void)
{
    int64_t due = next_look, now = clock_now();
    if (now < due || !atomic_compare_exchange_strong(&next_look, &due, now + INTERVAL))
        return;
    const struct process *dead = getpid() == watcher ? find_dead() : NULL;
    if (!dead || ++misses <= LOOKS_OF_GRACE)
        return;
    if (dead->rank == NO_PROCESS)
        log_fatal("a ghost (pid %d on %s) has died, so the job cannot go on.", dead->pid,
                  host_name());
    log_fatal("rank %d (pid %d on %s) has ended without MPI_Finalize, so the job cannot go on.",
              dead->rank, dead->pid, host_name());
}
