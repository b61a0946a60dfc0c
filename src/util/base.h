/* Arithmetic and time, for every layer. */
#ifndef UTIL_BASE_H
#define UTIL_BASE_H

#include <stdint.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* For the few instructions on every call's path, which GCC stops inlining in a file of wrappers. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)

/* Times are in nanoseconds. */
#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return smaller(larger(value, least), most);
}

static inline int64_t round_up(int64_t value, int64_t step)
{
    return (value + step - 1) / step * step;
}

static inline int64_t clock_read(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline int64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec clock_timespec(int64_t time)
{
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

#endif
