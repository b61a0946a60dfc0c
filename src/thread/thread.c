#include "thread/thread.h"

#include "job/job.h"
#include "job/settings.h"
#include "stats/trace.h"
#include "thread/affinity.h"
#include "thread/attribute_veto.h"
#include "thread/naps.h"
#include "thread/native_lock.h"
#include "thread/ringing.h"
#include "thread/tracking.h"
#include "thread/turn.h"
#include "util/futex.h"
#include "util/log.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

static struct {
    pthread_t handle;
    pid_t process; /* 0 if there is no thread; a forked child has none either */
    atomic_bool is_stopping;
    const struct thread_errand *_Atomic errand;
    struct turns turns;
    struct affinity affinity;
    int64_t wakeups, cpu_time;
} thread;

static void *run(void *unused)
{
    native_lock_adopt_thread();
    trace_use_progress_track();
    ask_for_short_slices();
    struct naps naps = {0};
    for (struct nap nap = {FOR_EVER, 0, true};;) {
        bool rung = false;
        if (nap.until_renewed || demand.windows <= 0 || !ringing_sleep(nap.time, &rung))
            demand_sleep(nap.time, nap.until_renewed);
        if (thread.is_stopping)
            break;
        thread.wakeups++;
        const struct thread_errand *errand = thread.errand;
        rung |= errand && errand->run(errand->state);
        bool started = demand.is_fresh && atomic_exchange(&demand.is_fresh, false);
        enum demand_level level = demand_level();
        enum turn_outcome turn = level == DEMAND_NONE ? TURN_IDLE : turn_take(&thread.turns, rung);
        int64_t now = clock_now();
        affinity_review(&thread.affinity, now, demand.cpu);
        int64_t slack = nap.slack;
        nap = naps_choose(&naps, now, level, started, turn);
        if (nap.slack != slack)
            prctl(PR_SET_TIMERSLACK, (unsigned long)nap.slack, 0UL, 0UL, 0UL);
    }
    thread.cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID);
    return unused;
}

/* The program's signals must not come to this thread. Those of a fault stay open, since the kernel
 * would otherwise kill us where the program's handler maps a page of a message's buffer. */
static bool create(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool created = pthread_create(&thread.handle, NULL, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (created)
        pthread_setname_np(thread.handle, "wraith-progress");
    return created;
}

/* The child gets an MPI library that is not in the middle of a poll. */
static void before_fork(void)
{
    ENTER_MPI;
    native_lock_veto();
}

static void after_fork_in_child(void)
{
    native_lock_forget_others();
    native_lock_lift_veto();
}

/* Exit handlers and destructors are about to take the MPI library apart. The exiting thread may
 * hold one of its locks, so it does not wait for our thread to end. */
static void close_at_exit(void)
{
    if (thread.process == getpid())
        native_lock_close();
}

void thread_start(enum thread_state state)
{
    if (state == THREAD_ON) {
        demand_note_floating_point_mode();
        affinity_start(&thread.affinity);
        turns_start(&thread.turns, global_lock_needed);
        if (!create()) {
            turns_stop(&thread.turns);
            affinity_stop(&thread.affinity);
            state = THREAD_REFUSED;
        }
    }
    stats.thread.state = state;
    if (settings.verbose && job.processes[job.self].rank == 0 && state != THREAD_ON)
        log_message("there is no progress thread, because %s.", thread_causes[state]);
    if (state != THREAD_ON)
        return;
    thread.process = getpid();
    tracking_enable();
    attribute_veto_start();
    pthread_atfork(before_fork, native_lock_lift_veto, after_fork_in_child);
    atexit(close_at_exit);
}

void thread_take_errand(const struct thread_errand *errand)
{
    thread.errand = errand;
    demand_share_alarm(errand->alarm);
}

void thread_stop(void)
{
    if (thread.process != getpid())
        return;
    thread.process = 0;
    thread.is_stopping = true;
    demand_end_sleep();
    pthread_join(thread.handle, NULL);
    attribute_veto_stop();
    affinity_stop(&thread.affinity);
    turns_stop(&thread.turns);
    stats.thread = (struct thread_stats){.rings = stats.thread.rings,
                                         .wakeups = thread.wakeups,
                                         .cpu_time = thread.cpu_time,
                                         .moves = thread.turns.moves,
                                         .pauses = thread.turns.pauses,
                                         .moving_time = thread.turns.moving_time,
                                         .messages = thread.turns.messages};
}
