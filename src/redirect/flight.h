/* Messages to ghosts that have not been answered yet. Callers hold the guard, which the functions
 * that wait drop meanwhile. */
#ifndef REDIRECT_FLIGHT_H
#define REDIRECT_FLIGHT_H

#include "redirect/completion.h"
#include "win/protocol.h"
#include "win/window.h"

enum { EVERY_RANK = -1, FLIGHTS = 128 };

struct flight {
    struct window *window;
    int rank;
    struct completion *completion; /* told when the origin's buffers are free again, or NULL */
    bool *refused;                 /* set on a refusal, which is then no error, or NULL */

    char *payload; /* the origin's own memory, unless staged */
    char *answer;  /* the result's own memory, unless staged */
    bool payload_staged, answer_staged;
    struct layout result_layout; /* with `result`, where a staged answer goes */
    struct cursor result;

    uint64_t sequence;
    int ghost;
    bool unannounced;
    bool holds_buffers;
    struct message message;
};

/* Returns a flight whose header names the target, waiting if too many are under way. It must be
 * launched before the guard is next dropped. */
struct flight *flight_prepare(struct window *window, int rank, enum command command);
void flight_launch(struct flight *flight);

/* Handles the answers that have come, and drives the host MPI. Returns whether any had. */
bool flight_advance(void);

/* Advances now and then. A program may spin on operations that need no message while it waits for
 * another rank, and count on them to move its other messages along. */
void flight_poke(void);

enum landing {
    LANDING_SENT,     /* the message has left */
    LANDING_LOCAL,    /* the origin's buffers are free */
    LANDING_REMOTE,   /* an operation has been applied */
    LANDING_ANSWERED, /* the ghost has answered, even a request for a lock */
};

/* Waits for the window's flights to `rank` that were launched before this call. */
void flight_await(struct window *window, int rank, enum landing landing);

/* Waits for every flight of every window. */
void flight_await_all(void);

#endif
