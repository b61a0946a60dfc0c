/* What the progress thread does while it is awake: it polls, for as long as something moves. */
#ifndef THREAD_TURN_H
#define THREAD_TURN_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct turns {
    MPI_Request endless; /* to test it polls the MPI library, and can complete nothing */
    bool may_share;      /* the MPI library is at MPI_THREAD_MULTIPLE */
    unsigned progress_calls;
    int64_t usual_look, usual_burst;              /* their times, when nothing moves */
    int64_t moves, moving_time, messages, pauses; /* for the report */
};

/* By a thread of the program's, while the progress thread does not exist. */
void turns_start(struct turns *turns, bool may_share);
void turns_stop(struct turns *turns);

enum turn_outcome {
    TURN_REFUSED /* the program is in MPI, or has a veto */,
    TURN_IDLE,
    TURN_MOVED
};

/* `rung` says that something is about to move. */
enum turn_outcome turn_take(struct turns *turns, bool rung);

#endif
