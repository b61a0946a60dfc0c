/* Entry points that start and end MPI, in the world model and the sessions model.
 *
 * Ghosts need one start and one end in which every process takes part. So the first session starts
 * the MPI library's world, unknown to the program, and the world outlasts every session. */
#include "job/error.h"
#include "job/job.h"
#include "job/launch.h"
#include "job/native.h"
#include "job/settings.h"
#include "shim/imports.h"
#include "shim/lifetime.h"
#include "shim/mpich_segment.h"
#include "shim/native_check.h"
#include "shim/native_link.h"
#include "shim/rank.h"
#include "shim/restart.h"
#include "thread/thread.h"
#include "util/drain.h"
#include "util/global_lock.h"
#include "util/info.h"
#include "util/log.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool world_is_secret; /* a session started it, and MPI_Init has not been called */
static atomic_bool end_is_due;      /* MPI_Finalize came while sessions were open */
static int sessions;

static int initialise(int *argc, char ***argv, const int *required, int *provided)
{
    pthread_mutex_lock(&mutex);
    int error = !atomic_exchange(&world_is_secret, false)
                    ? lifetime_begin(argc, argv, required, provided)
                : required ? PMPI_Query_thread(provided)
                           : MPI_SUCCESS;
    pthread_mutex_unlock(&mutex);
    return error;
}

static int init_start(int *argc, char ***argv)
{
    return initialise(argc, argv, NULL, NULL);
}

static int init_start_thread(int *argc, char ***argv, int required, int *provided)
{
    return initialise(argc, argv, &required, provided);
}

static int end_world(void)
{
    thread_stop();
    mpich_segment_note();
    return PMPI_Finalize();
}

int MPI_Initialized(int *flag)
{
    native_link();
    int error = PMPI_Initialized(flag);
    if (!error && world_is_secret)
        *flag = 0;
    return error;
}

static int init_finish(void)
{
    ENTER_MPI;
    rank_before_blocking_call();
    pthread_mutex_lock(&mutex);
    bool later = job.active && sessions > 0;
    end_is_due = later;
    pthread_mutex_unlock(&mutex);
    int error = later ? MPI_SUCCESS : end_world();
    return error ? error : lifetime_final_error;
}

const struct inner_form imports_inner_forms[INNER_FORMS] = {
    {"MPI_Init", (void *)init_start},
    {"MPI_Init_thread", (void *)init_start_thread},
    {"MPI_Finalize", (void *)init_finish},
};

/* A program that has the static library calls these directly, past any profiler. */
#define THROUGH_PROFILER(inner, ...)                                                               \
    native_link();                                                                                 \
    void *profiler = imports_profiler(__func__);                                                   \
    return (profiler ? (__typeof__(&(inner)))profiler : (inner))(__VA_ARGS__)

int MPI_Init(int *argc, char ***argv)
{
    THROUGH_PROFILER(init_start, argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    THROUGH_PROFILER(init_start_thread, argc, argv, required, provided);
}

int MPI_Finalize(void)
{
    THROUGH_PROFILER(init_finish, );
}

int MPI_Finalized(int *flag)
{
    native_link();
    int error = PMPI_Finalized(flag);
    if (!error && end_is_due)
        *flag = 1;
    return error;
}

#ifdef MPI_SESSION_NULL
static pid_t starter;

/* Another session may follow the last one closed, so only the exit tells that none will. With one
 * still open, or a status of failure, the other ranks may never come, and the launcher ends the
 * job. */
static void end_world_at_exit(int status, void *unused)
{
    (void)unused;
    if (status != EXIT_SUCCESS || getpid() != starter)
        return;
    /* A callback of MPI_COMM_SELF may close the last session, and only the end runs those. */
    if ((world_is_secret && sessions == 0) ||
        (native.runs_callbacks_in_session && atomic_exchange(&end_is_due, false)))
        end_world();
}

/* After MPI_Finalize. Returns why no session can be opened, or NULL. */
static const char *try_restart(void)
{
    if (native.can_restart && sessions == 0 && launch_has_slurms_pmi())
        return "srun's PMI-2 cannot start MPI again after MPI_Finalize. Open a session before "
               "MPI_Finalize, or use mpiexec.";
    if (job.ranks < job.size && !restart_mpi())
        return "the ghosts ended with MPI_Finalize, and MPI cannot start again without them. Open "
               "a session before MPI_Finalize, or set WRAITH_GHOSTS=0.";
    if (job.ranks == job.size && sessions == 0)
        mpich_segment_await_removal();
    return NULL;
}

static int prepare_for_session(MPI_Errhandler errhandler)
{
    int started, ended;
    PMPI_Initialized(&started);
    PMPI_Finalized(&ended);
    const char *obstacle = ended ? try_restart() : NULL;
    if (obstacle) {
        log_message("MPI_Session_init: %s", obstacle);
        if (!error_handler_is_fatal(errhandler))
            return MPI_ERR_OTHER;
        drain_standard_error();
        exit(EXIT_FAILURE);
    }
    if (started || ended)
        return MPI_SUCCESS;
    settings_read();
    if (settings.disable) {
        native_check();
        return MPI_SUCCESS;
    }
    /* Later sessions may ask for any level. */
    int level = MPI_THREAD_MULTIPLE;
    world_is_secret = true;
    return lifetime_begin(NULL, NULL, &level, &(int){0});
}

int MPI_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    ENTER_MPI;
    native_link();
    pthread_mutex_lock(&mutex);
    int error = prepare_for_session(errhandler);
    if (!error)
        error = PMPI_Session_init(info, errhandler, session);
    sessions += !error;
    if (job.active && !starter) {
        starter = getpid();
        on_exit(end_world_at_exit, NULL);
    }
    if (!error && !global_lock_needed && info_is(info, "thread_level", "MPI_THREAD_MULTIPLE"))
        global_lock_needed = true;
    pthread_mutex_unlock(&mutex);
    return error;
}

int MPI_Session_finalize(MPI_Session *session)
{
    ENTER_MPI;
    rank_before_blocking_call();
    pthread_mutex_lock(&mutex);
    if (!job.active)
        mpich_segment_note();
    pthread_mutex_unlock(&mutex);
    int error = PMPI_Session_finalize(session);
    pthread_mutex_lock(&mutex);
    bool last = !error && --sessions == 0 && end_is_due && job.active;
    /* MPI_Finalized must be false for the callbacks of MPI_COMM_SELF, which run only now. */
    if (last)
        end_is_due = false;
    pthread_mutex_unlock(&mutex);
    return last ? end_world() : error;
}
#endif
