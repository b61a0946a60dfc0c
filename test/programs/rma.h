/* Windows and common operations, each entered in the tally. */
#ifndef RMA_H
#define RMA_H

#include "waiting.h"

/* Counts a window that every rank of `comm` has just made. */
static inline void count_window(MPI_Comm comm)
{
    int member;
    MPI_Comm_rank(comm, &member);
    tally.windows += member == 0;
}

static inline bool flavour_is(const char *name)
{
    const char *flavour = getenv("TEST_FLAVOUR");
    return strcmp(flavour ? flavour : "allocate", name) == 0;
}

static inline int release_memory(MPI_Win win, int key, void *memory, void *state)
{
    (void)win, (void)key, (void)state;
    if (flavour_is("alloc_mem"))
        return MPI_Free_mem(memory);
    free(memory);
    return MPI_SUCCESS;
}

/* The memory starts off any page boundary, and goes with the window. */
static inline void *create_window(MPI_Comm comm, MPI_Aint bytes, int unit, MPI_Win *win)
{
    enum { SKEW = 48 };
    char *memory;
    int key;
    if (flavour_is("alloc_mem"))
        MPI_Alloc_mem(SKEW + bytes, MPI_INFO_NULL, &memory);
    else
        memory = allocate(SKEW + bytes);
    CHECK_EQUAL(MPI_Win_create(memory + SKEW, bytes, unit, MPI_INFO_NULL, comm, win), MPI_SUCCESS);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, release_memory, &key, NULL);
    MPI_Win_set_attr(*win, key, memory);
    MPI_Win_free_keyval(&key);
    return memory + SKEW;
}

/* Makes a window and returns our part of it, once every part is zeroed. TEST_FLAVOUR says how:
 * "allocate" (the default), "shared", or MPI_Win_create over memory from "malloc" or "alloc_mem".
 */
static inline void *window_on(MPI_Comm comm, MPI_Aint bytes, int unit, MPI_Win *win)
{
    void *base;
    if (flavour_is("allocate"))
        MPI_Win_allocate(bytes, unit, MPI_INFO_NULL, comm, &base, win);
    else if (flavour_is("shared"))
        MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, comm, &base, win);
    else
        base = create_window(comm, bytes, unit, win);
    count_window(comm);
    if (bytes > 0)
        memset(base, 0, bytes);
    barrier_on(comm);
    return base;
}

static inline long *window_of_longs(MPI_Aint count, MPI_Win *win)
{
    return window_on(MPI_COMM_WORLD, count * sizeof(long), sizeof(long), win);
}

/* Within a lock_all epoch on the world: completes everyone's operations and stores. */
static inline void settle(MPI_Win win)
{
    MPI_Win_flush_all(win);
    MPI_Win_sync(win);
    barrier();
    MPI_Win_sync(win);
}

static inline void unlock_and_free(MPI_Win *win)
{
    MPI_Win_unlock_all(*win);
    MPI_Win_free(win);
}

/* Counted operations on longs, in a window on the world. */

static inline void put_longs(const long *values, int count, int target, MPI_Aint at, MPI_Win win)
{
    RMA(target, MPI_Put(values, count, MPI_LONG, target, at, count, MPI_LONG, win));
}

static inline void get_longs(long *values, int count, int target, MPI_Aint at, MPI_Win win)
{
    RMA(target, MPI_Get(values, count, MPI_LONG, target, at, count, MPI_LONG, win));
}

static inline void add_longs(const long *values, int count, int target, MPI_Aint at, MPI_Win win)
{
    RMA(target, MPI_Accumulate(values, count, MPI_LONG, target, at, count, MPI_LONG, MPI_SUM, win));
}

/* Needs a passive epoch. */
static inline long fetch_long(long value, MPI_Op op, int target, MPI_Aint at, MPI_Win win)
{
    long old;
    RMA(target, MPI_Fetch_and_op(&value, &old, MPI_LONG, target, at, op, win));
    MPI_Win_flush(target, win);
    return old;
}

static inline void check_remote(int count, int target, MPI_Aint at, long expected, MPI_Win win)
{
    long *values = longs_of(count, ~expected);
    get_longs(values, count, target, at, win);
    MPI_Win_flush(target, win);
    CHECK_ALL(values, count, expected);
    free(values);
}

#endif
