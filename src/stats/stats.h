/* What this process has done, for the report. Callers hold the global lock. */
#ifndef STATS_STATS_H
#define STATS_STATS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum route { ROUTE_DIRECT, ROUTE_TARGET, ROUTE_GHOST, ROUTE_NATIVE, ROUTES };
extern const char *const route_names[ROUTES];

/* Why a window passes through. */
enum pass_reason {
    PASS_NONE,
    PASS_DECLINED,
    PASS_OTHER_JOB,
    PASS_NO_MAPPING,
    PASS_NO_COPYING,
    PASS_NO_GHOST,
    PASS_SEVERAL_NODES,
    PASS_DEVICE,
    PASS_DEVICE_MAY_ATTACH,
    PASS_REASONS
};

extern const struct pass_reason_text {
    const char *cause, *remedy;
} pass_reasons[PASS_REASONS];

/* Whether a rank has a progress thread, or why not. */
enum thread_state {
    THREAD_ON,
    THREAD_DECLINED,
    THREAD_LEVEL_TOO_LOW,
    THREAD_BESIDE_DEVICE,
    THREAD_UNWRAPPED_CALL,
    THREAD_REFUSED,
    THREAD_STATES
};

extern const char *const thread_causes[THREAD_STATES];

struct thread_stats {
    enum thread_state state;
    int64_t wakeups, cpu_time;
    int64_t pauses;             /* wake-ups that met a veto */
    int64_t moves, moving_time; /* turns in which something moved */
    int64_t messages;           /* to ghosts */
    int64_t rings;              /* that the rank has sent to other ranks' threads */
};

struct usage {
    int64_t operations[ROUTES], bytes[ROUTES];
    int64_t wait;
};

void usage_add(struct usage *sum, const struct usage *part);

struct stats {
    int64_t lifetime;
    struct usage usage;
    int64_t windows[PASS_REASONS]; /* of which this is the first rank */
    int64_t messages;              /* to other nodes */
    int64_t recalls;
    int64_t saved;       /* see attendance.h */
    int64_t spent;       /* on rings; in the total, all that was taken from the ranks' cores */
    int64_t table_bytes; /* the peak */
    struct thread_stats thread;
    int64_t requests, bytes; /* that it has served */
    /* In a ghost. */
    int64_t wakeups, busy_time, cpu_time, peak_resident;
    bool has_own_core;
};

extern struct stats stats;

/* A rank lists the first LISTED_WINDOWS of which it is the first rank. The others share one record
 * for each reason, whose `leader` is NO_PROCESS. */
enum { LISTED_WINDOWS = 1000 };

struct window_stats {
    int leader, serial;
    int ranks, flavour;
    enum pass_reason reason;
    int64_t count;
    struct usage usage;
    char name[64];
};

/* Collective over `comm`, and without the global lock. Returns the window's record, or NULL if no
 * report is wanted. */
struct window_stats *stats_open_window(MPI_Win handle, MPI_Comm comm, int flavour,
                                       enum pass_reason reason);

/* Before the handle is freed. Without the global lock. */
void stats_close_window(MPI_Win handle);

/* Returns NULL for a window without a record. */
struct window_stats *stats_find_window(MPI_Win handle);

/* At shutdown: returns a copy of the records, for the caller to free. */
struct window_stats *stats_list_windows(int *count);

/* Counts memory, taken or given back, that grows with the ranks of a window. Needs no global lock.
 */
void stats_tables(int64_t bytes);

/* `window` may be NULL. */
static inline void stats_operation(struct window_stats *window, enum route route, int64_t bytes)
{
    stats.usage.operations[route]++;
    stats.usage.bytes[route] += bytes;
    if (window) {
        window->usage.operations[route]++;
        window->usage.bytes[route] += bytes;
    }
}

static inline void usage_reroute(struct usage *usage, enum route from, enum route to,
                                 int64_t operations, int64_t bytes)
{
    usage->operations[from] -= operations;
    usage->operations[to] += operations;
    usage->bytes[from] -= bytes;
    usage->bytes[to] += bytes;
}

/* For what has not gone the way that it was counted for. */
static inline void stats_reroute(struct window_stats *window, enum route from, enum route to,
                                 int64_t operations, int64_t bytes)
{
    usage_reroute(&stats.usage, from, to, operations, bytes);
    if (window)
        usage_reroute(&window->usage, from, to, operations, bytes);
}

static inline void stats_wait(struct window_stats *window, int64_t time)
{
    stats.usage.wait += time;
    if (window)
        window->usage.wait += time;
}

#endif
