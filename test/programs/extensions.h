/* One window of longs with counters, and the calls of wraith.h on it, each entered in the tally.
 * TEST_FLAVOUR may also be "dynamic". A program that includes this is linked with Wraith. */
#ifndef EXTENSIONS_H
#define EXTENSIONS_H

#include "harness.h"

#include <wraith.h>

#define OK(call) CHECK_EQUAL(call, MPI_SUCCESS)

static MPI_Win win;
static long *mine;
static MPI_Aint addresses[MAX_RANKS]; /* of each member's part, if the window is dynamic */

/* The displacement of a member's long. */
static inline MPI_Aint place(int member, long index)
{
    return flavour_is("dynamic") ? addresses[member] + index * (MPI_Aint)sizeof(long) : index;
}

static inline void open_window_on(MPI_Comm comm, long longs, int counters)
{
    if (flavour_is("dynamic")) {
        MPI_Aint address;
        mine = longs_of(longs, 0);
        MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win);
        count_window(comm);
        MPI_Win_attach(win, mine, longs * sizeof *mine);
        MPI_Get_address(mine, &address);
        MPI_Allgather(&address, 1, MPI_AINT, addresses, 1, MPI_AINT, comm);
    } else {
        mine = window_on(comm, longs * sizeof *mine, sizeof *mine, &win);
    }
    OK(wraith_win_set_counters(win, counters));
}

static inline void open_window(long longs, int counters)
{
    open_window_on(MPI_COMM_WORLD, longs, counters);
}

static inline void close_window(void)
{
    OK(MPI_Win_free(&win));
    if (flavour_is("dynamic"))
        free(mine);
}

static inline MPI_Count counter_value(int counter)
{
    MPI_Count value = -1;
    OK(wraith_counter_read(win, counter, &value));
    return value;
}

/* For a counter that must reach `value`, and cannot yet pass it. */
static inline void await_exactly(int counter, MPI_Count value)
{
    OK(wraith_counter_wait(win, counter, value));
    CHECK_EQUAL(counter_value(counter), value);
}

/* These take a window on the world. */

static inline void put_counted(const long *values, int count, int target, long index, int counter)
{
    RMA(target, wraith_put_counted(values, count, MPI_LONG, target, place(target, index), count,
                                   MPI_LONG, counter, win));
}

static inline void add_counted(const long *values, int count, int target, long index, int counter)
{
    RMA(target, wraith_accumulate_counted(values, count, MPI_LONG, target, place(target, index),
                                          count, MPI_LONG, MPI_SUM, counter, win));
}

static inline void notify(int target, int counter)
{
    put_counted(NULL, 0, target, 0, counter);
}

enum { MOST_TARGETS = 1000 };

struct targets {
    int count, ranks[MOST_TARGETS], counters[MOST_TARGETS];
    MPI_Aint places[MOST_TARGETS];
};

static inline void add_target(struct targets *targets, int target, long index, int counter)
{
    targets->ranks[targets->count] = target;
    targets->places[targets->count] = target == MPI_PROC_NULL ? 0 : place(target, index);
    targets->counters[targets->count++] = counter;
}

static inline void count_targets(const struct targets *targets)
{
    for (int i = 0; i < targets->count; i++)
        if (targets->ranks[i] != MPI_PROC_NULL)
            tally.operations[targets->ranks[i]]++;
}

static inline void multicast(const long *values, int count, const struct targets *to)
{
    OK(wraith_put_multicast(values, count, MPI_LONG, to->count, to->ranks, to->places, count,
                            MPI_LONG, to->counters, win));
    count_targets(to);
}

static inline wraith_channel channel_to(const long *values, int count, const struct targets *to)
{
    wraith_channel channel = WRAITH_CHANNEL_NULL;
    OK(wraith_put_init(values, count, MPI_LONG, to->count, to->ranks, to->places, count, MPI_LONG,
                       to->counters, win, &channel));
    CHECK(channel != WRAITH_CHANNEL_NULL);
    return channel;
}

/* A collective takes the route that lies between the window's lowest and highest rank of the world,
 * so the lowest enters it for all. */
static inline void count_collective(int lowest, int highest, int members)
{
    if (rank == lowest)
        tally.operations[highest] += members;
}

static inline void sum_counted(const long *values, int count, long index, int counter)
{
    OK(wraith_allreduce_counted(values, count, MPI_LONG, MPI_SUM, place(rank, index), counter,
                                win));
    count_collective(0, size - 1, size);
}

static inline void exchange_counted(const long *values, int count, long index, int counter)
{
    OK(wraith_alltoall_counted(values, count, MPI_LONG, place(rank, index), counter, win));
    count_collective(0, size - 1, size);
}

/* Data in which no two longs are alike, so that a piece in the wrong place shows. */
static inline void fill_series(long *values, long count, long first)
{
    for (long i = 0; i < count; i++)
        values[i] = first + i;
}

/* Looks at the end first, since that is what a counter which rose too early would lack. */
static inline long last_misfit(const long *values, long count, long first)
{
    while (count-- > 0)
        if (values[count] != first + count)
            return count;
    return -1;
}

#define CHECK_SERIES(values, count, first) CHECK_EQUAL(last_misfit(values, count, first), -1)

/* Counts of longs on both sides of a shared message, an inline one, and each size of chunk. */
enum { LONGEST = 140000 };
static const int lengths[] = {0, 1, 64, 65, 1000, 1024, 32768, 32769, LONGEST};

static inline long stamp(int round, int origin)
{
    return (long)(1 + round) << 40 | (long)origin << 32;
}

#endif
