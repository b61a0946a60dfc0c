/* Entry points of the extensions to RMA. */
#include "redirect/channel.h"
#include "redirect/closing.h"
#include "redirect/collective.h"
#include "redirect/counter_wait.h"
#include "redirect/issue.h"
#include "shim/rank.h"
#include "shim/timing.h"
#include "shim/world.h"
#include "win/counter_array.h"

#include <wraith.h>

#define ORIGIN origin, origin_count, origin_type
#define TARGET target, displacement, target_count, target_type

static int raise_anywhere(MPI_Win win, int error, const char *function)
{
    return win == MPI_WIN_NULL ? error_raise_on_comm(world_inward(MPI_COMM_WORLD), error, function)
                               : error_raise_on_window(win, error, function);
}

static int refuse(MPI_Win win, const char *function)
{
    int error = win == MPI_WIN_NULL
                    ? FAIL(MPI_ERR_WIN, "the window is null")
                    : FAIL(MPI_ERR_UNSUPPORTED_OPERATION,
                           "Wraith does not serve this window; WRAITH_SUMMARY=- tells why");
    return raise_anywhere(win, error, function);
}

/* Evaluates a call under the global lock if `window` is served, and raises any error. */
#define SERVE(function, call)                                                                      \
    (window ? window_raise(window, LOCKED(call), function) : refuse(win, function))

int wraith_win_is_served(MPI_Win win, int *served)
{
    ENTER_MPI;
    if (win == MPI_WIN_NULL)
        return refuse(win, __func__);
    if (!served)
        return raise_anywhere(win, FAIL(MPI_ERR_ARG, "the pointer to the flag is NULL"), __func__);
    *served = window_find(win) != NULL;
    return MPI_SUCCESS;
}

static int set_counters(struct window *window, int counters)
{
    int failure = closing_await(window, "wraith_win_set_counters");
    int error = counters_replace(window, counters);
    return error ? error : failure;
}

int wraith_win_set_counters(MPI_Win win, int counters)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    return SERVE(__func__, set_counters(window, counters));
}

int wraith_put_counted(const void *origin, int origin_count, MPI_Datatype origin_type, int target,
                       MPI_Aint displacement, int target_count, MPI_Datatype target_type,
                       int counter, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    struct operation put = {.kind = OPERATION_PUT, .origin = {ORIGIN}, .target = {TARGET}};
    return SERVE(__func__, issue_counted(window, &put, counter));
}

int wraith_accumulate_counted(const void *origin, int origin_count, MPI_Datatype origin_type,
                              int target, MPI_Aint displacement, int target_count,
                              MPI_Datatype target_type, MPI_Op op, int counter, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    struct operation accumulate = {
        .kind = OPERATION_ACCUMULATE, .origin = {ORIGIN}, .target = {TARGET}, .op = op};
    return SERVE(__func__, issue_counted(window, &accumulate, counter));
}

int wraith_put_multicast(const void *origin, int origin_count, MPI_Datatype origin_type,
                         int targets, const int ranks[], const MPI_Aint displacements[],
                         int target_count, MPI_Datatype target_type, const int counters[],
                         MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    struct operation put = {.kind = OPERATION_PUT,
                            .origin = {ORIGIN},
                            .target = {.count = target_count, .type = target_type}};
    struct target_list list = {targets, ranks, counters, displacements};
    return SERVE(__func__, channel_send_once(window, &put, list));
}

static int wait_for_any(MPI_Win win, struct thresholds thresholds, int *index, const char *function)
{
    struct window *window = window_find(win);
    int64_t start = timing_begin();
    int error = SERVE(function, counter_find(window, thresholds, true, index));
    return timing_end(start, win, function, error);
}

static int test_any(MPI_Win win, struct thresholds thresholds, int *index, int *reached,
                    const char *function)
{
    struct window *window = window_find(win);
    if (index)
        *index = MPI_UNDEFINED;
    int error = SERVE(function, counter_find(window, thresholds, false, reached ? index : NULL));
    if (reached && index)
        *reached = *index != MPI_UNDEFINED || thresholds.count == 0;
    return error;
}

int wraith_counter_wait(MPI_Win win, int counter, MPI_Count at_least)
{
    ENTER_MPI;
    return wait_for_any(win, (struct thresholds){1, &counter, &at_least}, &(int){0}, __func__);
}

int wraith_counter_test(MPI_Win win, int counter, MPI_Count at_least, int *reached)
{
    ENTER_MPI;
    return test_any(win, (struct thresholds){1, &counter, &at_least}, &(int){0}, reached, __func__);
}

int wraith_counter_waitany(MPI_Win win, int count, const int counters[], const MPI_Count at_least[],
                           int *index)
{
    ENTER_MPI;
    return wait_for_any(win, (struct thresholds){count, counters, at_least}, index, __func__);
}

int wraith_counter_testany(MPI_Win win, int count, const int counters[], const MPI_Count at_least[],
                           int *index, int *reached)
{
    ENTER_MPI;
    return test_any(win, (struct thresholds){count, counters, at_least}, index, reached, __func__);
}

int wraith_counter_read(MPI_Win win, int counter, MPI_Count *value)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    return SERVE(__func__, counter_read(window, counter, value));
}

int wraith_counter_reset(MPI_Win win, int counter)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    return SERVE(__func__, counter_reset(window, counter));
}

int wraith_put_init(const void *origin, int origin_count, MPI_Datatype origin_type, int targets,
                    const int ranks[], const MPI_Aint displacements[], int target_count,
                    MPI_Datatype target_type, const int counters[], MPI_Win win,
                    wraith_channel *channel)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    struct operation put = {.kind = OPERATION_PUT,
                            .origin = {ORIGIN},
                            .target = {.count = target_count, .type = target_type}};
    struct target_list list = {targets, ranks, counters, displacements};
    return SERVE(__func__, channel_open(window, &put, list, channel));
}

int wraith_accumulate_init(const void *origin, int origin_count, MPI_Datatype origin_type,
                           int target, MPI_Aint displacement, int target_count,
                           MPI_Datatype target_type, MPI_Op op, int counter, MPI_Win win,
                           wraith_channel *channel)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    struct operation accumulate = {
        .kind = OPERATION_ACCUMULATE, .origin = {ORIGIN}, .target = {TARGET}, .op = op};
    struct target_list list = {1, &target, &counter, &displacement};
    return SERVE(__func__, channel_open(window, &accumulate, list, channel));
}

int wraith_channel_start(wraith_channel channel)
{
    ENTER_MPI;
    MPI_Win blamed;
    int error = LOCKED(channel_start_all(&rank_origin, 1, &channel, &blamed));
    return raise_anywhere(blamed, error, __func__);
}

int wraith_channel_startall(int count, const wraith_channel channels[])
{
    ENTER_MPI;
    MPI_Win blamed;
    int error = LOCKED(channel_start_all(&rank_origin, count, channels, &blamed));
    return raise_anywhere(blamed, error, __func__);
}

int wraith_channel_free(wraith_channel *channel)
{
    ENTER_MPI;
    return raise_anywhere(MPI_WIN_NULL, LOCKED(channel_free(&rank_origin, channel)), __func__);
}

int wraith_allreduce_counted(const void *origin, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Aint displacement, int counter, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    struct collective reduction = {true, {origin, count, type}, op, displacement, counter};
    return SERVE(__func__, collective_join(window, &reduction));
}

int wraith_alltoall_counted(const void *origin, int count, MPI_Datatype type, MPI_Aint displacement,
                            int counter, MPI_Win win)
{
    ENTER_MPI;
    struct window *window = window_find(win);
    struct collective exchange = {false, {origin, count, type}, MPI_OP_NULL, displacement, counter};
    return SERVE(__func__, collective_join(window, &exchange));
}
