/* What this process has done, for the report. Callers hold the guard. */
#ifndef STATS_STATS_H
#define STATS_STATS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum route { ROUTE_DIRECT, ROUTE_GHOST, ROUTE_HOST, ROUTES };
extern const char *const route_names[ROUTES];

/* Why a window passes through. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_DECLINED,
    OBSTACLE_OTHER_JOB,
    OBSTACLE_NO_MAPPING,
    OBSTACLE_NO_COPYING,
    OBSTACLE_NO_GHOST,
    OBSTACLE_SEVERAL_NODES,
    OBSTACLE_DEVICE,
    OBSTACLE_DEVICE_MAY_ATTACH,
    OBSTACLES
};

extern const struct obstacle_text {
    const char *cause, *remedy;
} obstacle_texts[OBSTACLES];

struct usage {
    int64_t operations[ROUTES], bytes[ROUTES];
    int64_t wait;
};

void usage_add(struct usage *sum, const struct usage *part);

struct tally {
    int64_t lifetime;
    struct usage usage;
    int64_t windows[OBSTACLES]; /* of which this is the first rank */
    int64_t messages;           /* to ghosts */
    int64_t table_bytes;        /* the peak */
    /* In a ghost. */
    int64_t requests, bytes, wakeups, busy_time, cpu_time, peak_resident;
    bool has_own_core;
};

extern struct tally tally;

/* A rank lists the first LISTED_WINDOWS of which it is the first rank. The others share one record
 * for each obstacle, whose `leader` is NO_PROCESS. */
enum { LISTED_WINDOWS = 1000 };

struct window_tally {
    int leader, serial;
    int ranks, flavour;
    enum obstacle obstacle;
    int64_t count;
    struct usage usage;
    char name[64];
};

/* Collective over `comm`, and without the guard. Returns the window's record, or NULL if no report
 * is wanted. */
struct window_tally *tally_open_window(MPI_Win handle, MPI_Comm comm, int flavour,
                                       enum obstacle obstacle);

/* Before the handle is freed. Without the guard. */
void tally_close_window(MPI_Win handle);

/* Returns NULL for a window without a record. */
struct window_tally *tally_find_window(MPI_Win handle);

/* At shutdown: returns a copy of the records, for the caller to free. */
struct window_tally *tally_list_windows(int *count);

/* Counts memory, taken or given back, that grows with the ranks of a window. Needs no guard. */
void tally_tables(int64_t bytes);

/* `window` may be NULL. */
static inline void tally_operation(struct window_tally *window, enum route route, int64_t bytes)
{
    tally.usage.operations[route]++;
    tally.usage.bytes[route] += bytes;
    if (window) {
        window->usage.operations[route]++;
        window->usage.bytes[route] += bytes;
    }
}

static inline void tally_wait(struct window_tally *window, int64_t time)
{
    tally.usage.wait += time;
    if (window)
        window->usage.wait += time;
}

#endif
