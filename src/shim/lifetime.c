#include "shim/lifetime.h"

#include "datatype/datatype.h"
#include "ghost/ghost.h"
#include "ghost/idle.h"
#include "ghost/signals.h"
#include "ghost/sleepers.h"
#include "job/doorbell.h"
#include "job/guard.h"
#include "job/interface.h"
#include "job/job.h"
#include "job/launch.h"
#include "job/native.h"
#include "job/placement.h"
#include "job/progress.h"
#include "job/settings.h"
#include "job/startup.h"
#include "job/watchdog.h"
#include "memory/access.h"
#include "memory/arena.h"
#include "redirect/closing.h"
#include "shim/barrier.h"
#include "shim/imports.h"
#include "shim/late_libraries.h"
#include "shim/mpich_segment.h"
#include "shim/native_check.h"
#include "shim/rank.h"
#include "shim/restart.h"
#include "shim/thread_level.h"
#include "shim/world.h"
#include "stats/report.h"
#include "stats/trace.h"
#include "thread/ringing.h"
#include "thread/thread.h"
#include "util/global_lock.h"
#include "util/host_id.h"
#include "util/log.h"
#include "win/native_win.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TIME_TO_ABORT SECOND

int lifetime_final_error;

static struct sleepers sleepers;
static int64_t began;
static pid_t owes_finalize; /* this process, while ghosts may be waiting for it, and otherwise 0 */

static void leave_job(void)
{
    owes_finalize = 0;
    watchdog_stop();
    stats.lifetime = clock_now() - began;
    trace_write();
    report_write();
    doorbell_stop();
    job_stop();
}

static bool ghost_is_leaving;

/* Exit handlers run newest first, and this one is registered just before the MPI library starts. A
 * ghost therefore runs the MPI library's, in which MPICH 5 signs off from its launcher, but neither
 * runs the program's nor flushes its buffers. */
static void cut_ghost_exit_short(void)
{
    if (ghost_is_leaving)
        _exit(EXIT_SUCCESS);
}

static void *abort_with(void *status)
{
    log_abort(*(int *)status);
}

/* The thread that exits may hold the MPI library's lock, in a signal handler or after a fatal
 * error, and cannot take it again. Another then waits for it in vain, and no launcher overlooks a
 * signal. */
static _Noreturn void abort_from_another_thread(int status)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, abort_with, &status) == 0)
        for (struct timespec left = clock_timespec(TIME_TO_ABORT); nanosleep(&left, &left) != 0;)
            continue;
    raise(SIGKILL);
    _exit(status);
}

/* Left to itself, MPICH's launcher may kill the ghosts and report success, or end this host's
 * processes and leave the other hosts waiting. */
static void abort_if_unfinished(int status, void *unused)
{
    (void)unused;
    status &= 0xff; /* all that the launcher would see */
    if (getpid() != owes_finalize || (status != EXIT_SUCCESS && job.nodes == 1))
        return;
    owes_finalize = 0;
    fflush(NULL);
    if (status == EXIT_SUCCESS) {
        log_message("pid %d on %s exits without MPI_Finalize, so the job fails.", getpid(),
                    host_name());
        status = EXIT_FAILURE;
    }
    if (global_lock_needed)
        abort_from_another_thread(status);
    log_abort(status);
}

/* A handler that is registered while the destructors run comes after them all, and so after
 * whatever might call MPI_Finalize, however Wraith was linked or loaded. */
__attribute__((destructor)) static void watch_exit(void)
{
    on_exit(abort_if_unfinished, NULL);
}

static _Noreturn void live_as_ghost(int64_t linger)
{
    ghost_run(linger);
    leave_job();
    mpich_segment_note();
    PMPI_Finalize();
    restart_await();
    ghost_is_leaving = true;
    exit(EXIT_SUCCESS);
}

/* MPI_Finalize deletes the attributes of MPI_COMM_SELF first, newest first. Ours is the oldest, so
 * the program's callbacks still have the world and their windows. */
static int shut_down(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)comm, (void)keyval, (void)value, (void)state;
    thread_stop();
    stats.saved = attendance_stop();
    world_close();
    global_lock();
    lifetime_final_error = closing_await_all();
    global_unlock();
    WAIT_FOR_CALL("the other ranks to reach MPI_Finalize", PMPI_Ibarrier, job.users);
    if (job.processes[job.self].index == 0)
        ghost_stop_node();
    ringing_stop();
    barrier_stop();
    /* The ghosts have woken for good. */
    job.is_crowded = job.oversubscribed;
    global_lock();
    native_win_stop();
    rank_server_stop(&rank_server);
    origin_stop(&rank_origin);
    sleepers_stop(&sleepers);
    global_unlock();
    rank_map_stop();
    datatype_stop();
    leave_job();
    return MPI_SUCCESS;
}

static void start_up(const char *problem)
{
    owes_finalize = getpid();
    job_start(MPI_COMM_WORLD, arena_open(), problem);
    if (job.ranks == job.size)
        owes_finalize = 0;
    if (job_is_ghost(job.self))
        signals_leave_to_ranks();
    restart_prepare();
    watchdog_start();
    if (job.self == 0) {
        settings_warn_of_unknown();
        launch_tell_of_ghosts();
        if (settings.verbose)
            settings_print();
        report_open();
    }
    stats.has_own_core = placement_bind();
    int64_t linger = idle_promised_linger(stats.has_own_core);
    access_probe();
    interface_choose();
    doorbell_start(linger);
    trace_start();
    began = clock_now();
    if (job_is_ghost(job.self))
        live_as_ghost(linger);

    int level, keyval;
    PMPI_Query_thread(&level);
    global_lock_needed = level == MPI_THREAD_MULTIPLE;
    datatype_start();
    origin_start(&rank_origin);
    sleepers_start(&sleepers);
    world_open();
    rank_map_start(world_of_ranks);
    global_lock();
    native_win_start();
    global_unlock();
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, shut_down, &keyval, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, keyval, NULL);
    PMPI_Comm_free_keyval(&keyval);
    if (job.wants_report)
        attendance_start(view_notice(job.self));
    thread_start(thread_level_verdict());
}

static void refuse_unhidden_ghosts(int size)
{
    int process;
    PMPI_Comm_rank(MPI_COMM_WORLD, &process);
    if (size == launch.processes && size != launch.ranks && !launch.has_outer_rank &&
        !launch_is_nested(process, size))
        log_fatal("wraith-run started %d processes for %d ranks, but WRAITH_DISABLE was set after "
                  "it, so all would be ranks. Use wraith-run --plain.",
                  size, launch.ranks);
}

int lifetime_begin(int *argc, char ***argv, const int *required, int *provided)
{
    const char *problem = settings_read();
    native_check();
    guard_lift();
    launch_read();
    if (!settings.disable)
        launch_announce();
    atexit(cut_ghost_exit_short);
    int error = thread_level_init(argc, argv, required, provided);
    imports_redirect(); /* for the plug-ins that have just been loaded */
    if (error)
        return error;
    native_identify_abi();
    late_libraries_link();
    int size;
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    launch_refuse_split_job(size);
    if (settings.disable)
        refuse_unhidden_ghosts(size);
    else
        start_up(problem);
    return MPI_SUCCESS;
}
