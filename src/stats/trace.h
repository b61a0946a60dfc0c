/* The timeline for WRAITH_TRACE. Any thread may add to it, with or without the global lock. */
#ifndef STATS_TRACE_H
#define STATS_TRACE_H

#include "job/job.h"
#include "util/base.h"

enum event_kind {
    EVENT_REGION, /* the program's own */
    EVENT_WAIT,   /* a call that synchronises */
    EVENT_DIRECT, /* an operation, by its route */
    EVENT_GHOST,
    EVENT_NATIVE,
    EVENT_REQUEST, /* a message to a ghost, and the start of a flow */
    EVENT_SERVICE, /* its service, and the flow's end */
    EVENT_SLEEP,
    EVENT_PROGRESS, /* a turn of the progress thread in which something moved */
    EVENT_KINDS
};

struct event {
    const char *name; /* lasts until the trace is written */
    int64_t start, end;
    union {
        int64_t bytes;
        int64_t messages; /* of a turn: to ghosts */
    };
    int64_t flow; /* 0 for none */
    union {
        int64_t queued;   /* of a service: the time since its message arrived */
        int64_t cpu_time; /* of a turn: the thread's so far */
    };
    int32_t peer; /* an operation's target in its window, or a service's origin in the world */
    uint16_t thread;
    uint8_t kind;
};

struct timeline {
    struct event *events;
    int64_t capacity;
    _Atomic int64_t count; /* beyond the capacity if events were dropped */
    _Atomic int threads;
};

extern struct timeline timeline;

/* Returns the time to start an event with, or 0 if there is no trace. */
static inline int64_t trace_now(void)
{
    return job.wants_trace ? clock_now() : 0;
}

/* Names the flow of a process's message. `serial` is 0 for none. */
static inline int64_t trace_flow(int process, uint32_t serial)
{
    return serial ? (int64_t)process << 32 | serial : 0;
}

/* Adds an event that ends now. Returns false if there was no room, or its start is 0. */
bool trace_record(struct event event);

/* The caller is the progress thread, whose track comes after those of the program's. */
enum { PROGRESS_TRACK = UINT16_MAX };
void trace_use_progress_track(void);

/* Closes the calling thread's regions. */
void trace_end_regions(void);

/* trace_file.c. Both are collective over all processes. */
void trace_start(void);
void trace_write(void);

#endif
