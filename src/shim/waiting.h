/* Stands in for a wait of the MPI library's, in which we would make no progress. */
#ifndef SHIM_WAITING_H
#define SHIM_WAITING_H

#include "shim/rank.h"
#include "shim/timing.h"

/* Repeats `test` for as long as anything needs our progress, and evaluates to whether it has failed
 * or left `is_over` true. If neither, the MPI library can do the rest of the wait alone. */
#define WAITED_BY_TESTS(function, error, test, is_over)                                            \
    __extension__({                                                                                \
        bool over = false;                                                                         \
        if (!progress_is_running) {                                                                \
            int64_t start = rank_origin.grequests ? timing_begin() : 0;                            \
            rank_before_local_call();                                                              \
            global_lock();                                                                         \
            WAIT_UNTIL(!rank_needs_progress() ||                                                   \
                           ((error) = UNLOCKED(test), over = (error) || (is_over)) ||              \
                           (progress_note_poll(), false),                                          \
                       origin_explain, &rank_origin, NULL);                                        \
            global_unlock();                                                                       \
            timing_end(start, MPI_WIN_NULL, function, error);                                      \
        }                                                                                          \
        over;                                                                                      \
    })

/* MPI_Wait in that way. `function` names the wait in the trace. */
int waiting_complete(MPI_Request *request, MPI_Status *status, const char *function);

#endif
