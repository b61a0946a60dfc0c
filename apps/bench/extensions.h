/* The functions of wraith.h, looked up at run time so that the program also runs without them. */
#ifndef BENCH_EXTENSIONS_H
#define BENCH_EXTENSIONS_H

#include <stdbool.h>
#include <wraith.h>

struct extensions {
    __typeof__(wraith_win_is_served) *win_is_served;
    __typeof__(wraith_win_set_counters) *win_set_counters;
    __typeof__(wraith_put_counted) *put_counted;
    __typeof__(wraith_put_multicast) *put_multicast;
    __typeof__(wraith_counter_wait) *counter_wait;
    __typeof__(wraith_allreduce_counted) *allreduce_counted;
    __typeof__(wraith_alltoall_counted) *alltoall_counted;
};

/* Returns whether they can be used on `window`, which is the same on each of its ranks. */
bool extensions_find(struct extensions *wraith, MPI_Win window);

#endif
