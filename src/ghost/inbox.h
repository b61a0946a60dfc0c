/* Receives a server's messages, and hands each sender's on in the order in which they were sent. */
#ifndef GHOST_INBOX_H
#define GHOST_INBOX_H

#include "ghost/task.h"

struct delivery {
    struct task task; /* stands for it in the traffic */
    struct delivery *next;
    int origin, size;
    struct message message;
};

struct inbox {
    struct traffic *traffic;
    /* Takes a copy of a message. Returns false if it says to stop. */
    bool (*admit)(void *context, struct message *message, int size, int origin);
    void *context;

    /* Start the rest zeroed. */
    struct delivery usual;
    bool listening; /* the usual receive is posted */
    bool jammed, idle;
    bool closed; /* the message to stop has come */
    int others;  /* receives that are posted besides the usual one */
    int64_t next_look;
    struct sender {
        uint32_t due; /* the number of its next message */
        struct delivery *parked;
    } * senders;
};

/* Returns the source for the next receive of any message with that tag, or MPI_PROC_NULL if it is
 * too early to post one. */
int inbox_choose_source(int tag);

/* Before each pass. */
void inbox_listen(struct inbox *inbox);

/* For a task that was TASK_ARRIVING. Returns how many messages it has handed on. */
int inbox_take(struct inbox *inbox, struct task *task, const MPI_Status *status);

/* After a pass that did nothing. Returns whether it has found a message after all. */
bool inbox_note_idleness(struct inbox *inbox);

#endif
