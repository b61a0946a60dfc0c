#include "thread/turn.h"

#include "job/error.h"
#include "job/progress.h"
#include "stats/stats.h"
#include "stats/trace.h"
#include "thread/demand.h"
#include "thread/native_lock.h"
#include "util/grequest_stubs.h"
#include "util/log.h"

/* How long to poll on after something has moved, since a peer's answer may be on its way. */
#define LINGER (20 * MICROSECOND)

/* The MPI library does not say whether a poll has moved anything, but polls that take much longer
 * than usual have. A turn begins with a look, which finds the caches cold. It goes on in bursts,
 * which even out the chores that a library does at every so many polls. */
enum { POLLS_OF_LOOK = 2, POLLS_OF_BURST = 16 };
#define LEAST_MOVE (3 * MICROSECOND)

/* Less than this may be a chore that the library does by the clock, or an interrupt. */
#define CERTAIN_MOVE (40 * MICROSECOND)
#define FIRST_GUESS (2 * MICROSECOND)

void turns_start(struct turns *turns, bool may_share)
{
    *turns = (struct turns){
        .may_share = may_share, .usual_look = FIRST_GUESS, .usual_burst = FIRST_GUESS};
    grequest_stub_start(&turns->endless);
}

void turns_stop(struct turns *turns)
{
    PMPI_Grequest_complete(turns->endless);
    PMPI_Request_free(&turns->endless);
}

static void poll_library(struct turns *turns)
{
    int error = CATCHING_ERRORS(PMPI_Test(&turns->endless, &(int){0}, MPI_STATUS_IGNORE));
    if (!error)
        return;
    char text[MPI_MAX_ERROR_STRING];
    PMPI_Error_string(error, text, &(int){0});
    log_message("the progress thread of rank %d stops, because the MPI library has failed: %s",
                job.processes[job.self].rank, text);
    native_lock_veto();
}

/* With the global lock. */
static bool advance_transfers(struct turns *turns)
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
        moved |= demand.transfers > 0 && LOCKED(advance_transfers(turns));
        poll_library(turns);
    }
    return moved;
}

struct movement {
    int64_t time;
    bool is_known; /* and not only judged by its time */
};

static bool is_certain(struct movement movement)
{
    return movement.is_known || movement.time >= CERTAIN_MOVE;
}

/* It goes by CPU time, since a poll may yield, and lingers only for what is certain. */
static struct movement follow(struct turns *turns, struct movement movement)
{
    int64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID), last_move = before;
    do {
        bool moved = poll_repeatedly(turns, POLLS_OF_BURST);
        int64_t now = clock_read(CLOCK_THREAD_CPUTIME_ID);
        movement.is_known |= moved;
        if (is_unusual(&turns->usual_burst, now - before) || moved) {
            movement.time += now - before;
            last_move = now;
        }
        before = now;
    } while (before - last_move <= (is_certain(movement) ? LINGER : 0) && !must_leave());
    return movement;
}

/* Returns for how long something moved, or 0. */
static int64_t poll_alone(struct turns *turns, bool rung)
{
    demand_follow_floating_point_mode();
    int64_t start = clock_now();
    struct movement movement = {.is_known = poll_repeatedly(turns, POLLS_OF_LOOK) || rung};
    movement.time = clock_now() - start;
    if (!is_unusual(&turns->usual_look, movement.time) && !movement.is_known)
        return 0;
    movement = follow(turns, movement);
    return is_certain(movement) ? movement.time : 0;
}

/* A thread that is blocked in the MPI library moves all of the library's traffic, but not what
 * another has since left with us. */
static int64_t poll_beside_program(struct turns *turns)
{
    if (!turns->may_share || demand.transfers <= 0 || !native_lock_try_shared())
        return 0;
    int64_t start = clock_now();
    bool moved = false;
    if (pthread_mutex_trylock(&global_mutex) == 0) {
        if (progress_calls() == turns->progress_calls)
            moved = advance_transfers(turns);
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
    turns->pauses += !is_alone && native_lock.vetoes;
    if (!moving_time)
        return is_alone ? TURN_IDLE : TURN_REFUSED;
    /* Under an open window alone, a slow poll may have moved nothing. */
    if (rung || demand.requests > 0 || demand.transfers > 0)
        attendance_note_service(attendance);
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
