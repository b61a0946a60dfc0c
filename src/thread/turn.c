#include "thread/turn.h"

#include "job/progress.h"
#include "stats/stats.h"
#include "stats/trace.h"
#include "thread/native_lock.h"
#include "thread/tracking.h"
#include "util/log.h"

/* How long to poll on after something has moved, since a peer's answer may be on its way. */
#define LINGER (20 * MICROSECOND)

/* The MPI library does not say whether a poll has moved anything, but polls that take much longer
 * than usual have. A turn begins with a look, which finds the caches cold. It goes on in bursts,
 * which even out the chores that a library does at every so many polls. */
enum { POLLS_OF_LOOK = 2, POLLS_OF_BURST = 16 };
#define LEAST_MOVE (3 * MICROSECOND)
#define FIRST_GUESS (2 * MICROSECOND)

enum { MOST_FILES = 16 };

static int handled_error;

static int never_asked(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    return MPI_SUCCESS;
}

static int release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

void turns_start(struct turns *turns, bool may_share)
{
    *turns = (struct turns){
        .may_share = may_share, .usual_look = FIRST_GUESS, .usual_burst = FIRST_GUESS};
    PMPI_Grequest_start(never_asked, release, cancel, NULL, &turns->endless);
}

void turns_stop(struct turns *turns)
{
    PMPI_Grequest_complete(turns->endless);
    PMPI_Request_free(&turns->endless);
}

void turn_note_error(int error)
{
    handled_error = error;
}

/* MPICH 5 returns success once a handler has run. */
static int outcome(int error)
{
    error = error ? error : handled_error;
    handled_error = MPI_SUCCESS;
    return error;
}

/* MPI_Testall advances each request, but completes none unless it can complete all. */
static void poll_files(const struct turns *turns)
{
    MPI_Request files[MOST_FILES];
    MPI_Status statuses[2];
    for (int i = tracking_list_files(files, MOST_FILES) - 1; i >= 0; i--) {
        MPI_Request pair[] = {files[i], turns->endless};
        int error = outcome(PMPI_Testall(2, pair, &(int){0}, statuses));
        if (error)
            tracking_hold_error(files[i], error);
    }
}

static void poll_library(struct turns *turns)
{
    int error = outcome(PMPI_Test(&turns->endless, &(int){0}, MPI_STATUS_IGNORE));
    if (!error)
        return;
    char text[MPI_MAX_ERROR_STRING];
    PMPI_Error_string(error, text, &(int){0});
    log_message("the progress thread of rank %d stops, because the MPI library has failed: %s",
                job.processes[job.self].rank, text);
    native_lock_veto();
}

/* With the global lock. */
static bool advance_origin(struct turns *turns)
{
    int64_t messages = stats.messages;
    bool moved = progress();
    turns->messages += stats.messages - messages;
    turns->progress_calls = progress_calls();
    return moved || stats.messages != messages;
}

/* `usual` settles near the lower quartile, so that it forgets a long transfer soon. */
static bool is_unusual(int64_t *usual, int64_t time)
{
    bool unusual = time > 3 * *usual + LEAST_MOVE;
    *usual += time > *usual ? *usual / 64 + 1 : -*usual / 20;
    return unusual;
}

static bool must_leave(void)
{
    return native_lock_is_wanted() || native_lock.vetoes;
}

/* Returns whether anything is known to have moved. */
static bool poll_repeatedly(struct turns *turns, int polls)
{
    bool moved = false;
    for (; polls > 0 && !must_leave(); polls--) {
        moved |= demand.transfers > 0 && LOCKED(advance_origin(turns));
        poll_files(turns);
        poll_library(turns);
    }
    return moved;
}

/* Returns for how long something went on moving. It goes by CPU time, since a poll may yield. */
static int64_t follow(struct turns *turns)
{
    int64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID), last_move = start;
    for (int64_t before = start; before - last_move < LINGER && !must_leave();) {
        bool moved = poll_repeatedly(turns, POLLS_OF_BURST);
        int64_t now = clock_read(CLOCK_THREAD_CPUTIME_ID);
        if (is_unusual(&turns->usual_burst, now - before) || moved)
            last_move = now;
        before = now;
    }
    return last_move - start;
}

static int64_t poll_alone(struct turns *turns, bool rung)
{
    demand_follow_floating_point_mode();
    int64_t start = clock_now();
    bool moved = poll_repeatedly(turns, POLLS_OF_LOOK);
    int64_t look = clock_now() - start;
    return is_unusual(&turns->usual_look, look) || moved || rung ? look + follow(turns) : 0;
}

/* A thread that is blocked in the MPI library moves all of the library's traffic, but not what
 * another has since left with the origin. */
static int64_t poll_beside_program(struct turns *turns)
{
    if (!turns->may_share || demand.transfers <= 0 || !native_lock_try_shared())
        return 0;
    int64_t start = clock_now();
    bool moved = false;
    if (pthread_mutex_trylock(&global_mutex) == 0) {
        if (progress_calls() == turns->progress_calls)
            moved = advance_origin(turns);
        turns->progress_calls = progress_calls();
        global_unlock();
    }
    native_lock_release_shared();
    return moved ? clock_now() - start : 0;
}

enum turn_outcome turn_take(struct turns *turns, bool rung)
{
    int64_t messages = turns->messages, start = trace_now(), moving_time;
    bool is_alone = native_lock_try();
    if (is_alone) {
        moving_time = poll_alone(turns, rung);
        native_lock_release();
    } else {
        moving_time = poll_beside_program(turns);
    }
    if (!moving_time)
        return is_alone ? TURN_IDLE : TURN_REFUSED;
    turns->moves++;
    turns->moving_time += moving_time;
    if (job.wants_trace)
        trace_record((struct event){.name = rung ? "progress when rung" : "progress",
                                    .start = start,
                                    .messages = turns->messages - messages,
                                    .cpu_time = clock_read(CLOCK_THREAD_CPUTIME_ID),
                                    .kind = EVENT_PROGRESS});
    return TURN_MOVED;
}
