/* Relates each process's clock to that of process 0. */
#ifndef STATS_CLOCKS_H
#define STATS_CLOCKS_H

#include <stdint.h>

/* One moment, on both clocks. */
struct clock_mark {
    int64_t ours, reference;
};

/* Collective over all processes. */
struct clock_mark clocks_compare(void);

/* Returns the reference's time since `first`, for a time of ours. The two marks give the drift. */
static inline int64_t clocks_align(struct clock_mark first, struct clock_mark last, int64_t time)
{
    int64_t span = last.ours - first.ours, drift = last.reference - first.reference - span;
    return time - first.ours +
           (int64_t)((double)drift * (double)(time - first.ours) / (double)span);
}

#endif
