/* One request's state, and its sends and receives. */
#ifndef REDIRECT_SLOT_H
#define REDIRECT_SLOT_H

#include "redirect/batch_results.h"
#include "redirect/credits.h"

/* Each request has up to this many sends and receives. */
enum { SENDING_MESSAGE, SENDING_PAYLOAD, RECEIVING_ANSWER, RECEIVING_NEWS, LEGS };

/* Who has a request. */
enum agent { AGENT_NONE, AGENT_GHOST, AGENT_TARGET };

struct request {
    struct window *window;
    int rank;
    bool for_several;          /* other ranks of that one's node may be its targets too */
    struct grequest *grequest; /* told when the origin's buffers are free again, or NULL */
    int operations;            /* of the program's that end with it, for the report */
    int64_t bytes;             /* of theirs that it moves */

    char *payload; /* the origin's own memory, unless staged */
    char *answer;  /* the result's own memory, unless staged */
    int64_t answer_size;
    bool payload_staged, answer_staged;
    struct layout result_layout; /* with `result`, where a staged answer goes */
    struct cursor result;
    struct batch_results *batch_results; /* NULL unless it is a batch */

    uint64_t sequence;
    int ghost; /* whose credit it has, whoever serves it */
    enum lane lane;
    enum agent agent;
    bool is_launched, unannounced, holds_buffers;
    MPI_Request *legs;
    struct request *next;       /* among the offers to its target, or the parked requests */
    struct request *next_ready; /* among those that dispatch_release returns */

    /* These stay with the slot, since the C library would give their pages back after each burst.
     */
    struct batch_results *results_room;
    struct offer *offer;

    uint8_t culprit;
    struct news news;
    struct message message;
};

/* Start it zeroed. */
struct send_times {
    unsigned count;
    int votes; /* of the latest samples, for a cheap send less those against */
};

/* Returns whether the network seems to take a message without a system call. */
static inline bool slot_sends_are_cheap(const struct send_times *times)
{
    return times->votes > 0;
}

/* Posts its legs to its agent. `message` is its own or a copy. */
void slot_post(struct request *request, const struct message *message, struct send_times *times);

#endif
