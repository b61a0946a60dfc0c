/* One message in a server, from its arrival until its answer has left. */
#ifndef GHOST_TASK_H
#define GHOST_TASK_H

#include "ghost/footprint.h"
#include "ghost/traffic.h"
#include "wire/protocol.h"

enum task_stage {
    TASK_ARRIVING,
    TASK_QUEUED,
    TASK_RECEIVING,
    TASK_READY,
    TASK_ANSWERING,
    TASK_COLL_IN,
    TASK_COLL_OUT,
};

struct task {
    struct task *next; /* in whichever queue it waits */
    struct traffic *traffic;
    enum task_stage stage;
    int origin;             /* or, for TASK_COLL_OUT, the ghost that it goes to */
    int error;              /* for which nothing is written */
    bool missed;            /* some of a recipient's memory was not there */
    uint8_t culprit;        /* the recipient that the error is about */
    int served;             /* recipients */
    bool in_place;          /* the MPI library moves its data straight to or from the window */
    bool has_share;         /* it counts against its origin's share of the ghost */
    char *payload, *answer; /* staging buffers, or NULL */
    void *owned;            /* from malloc, or NULL */
    _Alignas(16) char short_answer[16];
    int32_t taken;   /* of the locks that it tries */
    uint32_t figure; /* the answer to a recall, a revocation or a list */
    int64_t moved;   /* bytes of the program's data, for the report */
    uint64_t ticket;
    int64_t in_the_way_since;
    struct stuck stuck;       /* for a lock */
    int64_t arrival, service; /* when each began, if there is a trace */
    struct region region;
    struct layout layout;
    struct footprint footprint; /* of an operation */
    struct message *message;    /* follows the task, and has only the bytes that came */
};

/* Copies the first `size` bytes of a message. */
struct task *task_new(struct traffic *traffic, const struct message *message, int size, int origin);
void task_free(struct task *task);

/* The same in steps, for a task that receives its message itself and is then used again. */
struct task *task_allocate(int size);
void task_begin(struct task *task, struct traffic *traffic, int origin);
void task_end(struct task *task);

/* Opens a window that a message names. */
void task_open(struct region *region, int process, int64_t control);

/* Finds and checks the memory that a new operation names. Sets `error` and `footprint`. */
void task_resolve(struct task *task);

/* Returns whether the task needs a staging buffer or many copies. */
bool task_is_bulky(const struct task *task);

/* Takes the task from QUEUED to RECEIVING, or to READY if no payload is to come. */
void task_start(struct task *task);

/* Applies a task that is READY to its next recipient. After the last, answers it and returns
 * true. */
bool task_apply(struct task *task);

void task_answer(struct task *task, const void *data, int64_t bytes);

/* Answers a task that fetches nothing. */
void task_acknowledge(struct task *task, bool granted);

#endif
