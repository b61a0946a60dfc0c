/* Checks that abort the job, and the tally of checks, windows and RMA calls. */
#ifndef CHECKS_H
#define CHECKS_H

#include <mpi.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

enum { KIB = 1 << 10, MIB = 1 << 20, MAX_RANKS = 64 };

/* This process in MPI_COMM_WORLD, and its neighbours on a ring. */
static int rank, size, next, previous;

static struct {
    atomic_long checks, windows, operations[MAX_RANKS];
} tally;

static _Thread_local char context[200];

/* Says what the checks that follow are about, for the message of one that fails. */
__attribute__((format(printf, 1, 2))) static inline void describe(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vsnprintf(context, sizeof context, format, values);
    va_end(values);
}

static inline void check_equal(long long actual, long long expected, const char *text,
                               const char *file, int line)
{
    atomic_fetch_add_explicit(&tally.checks, 1, memory_order_relaxed);
    if (actual == expected)
        return;
    fprintf(stderr, "%s:%d: rank %d: %s is %lld, not %lld (%s)\n", file, line, rank, text, actual,
            expected, context);
    /* Hydra drops output that it has not forwarded when the abort arrives. */
    usleep(100000);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

#define CHECK_EQUAL(actual, expected) check_equal(actual, expected, #actual, __FILE__, __LINE__)
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define CHECK_BYTES(actual, expected, bytes)                                                       \
    CHECK_EQUAL(first_difference(actual, expected, bytes), -1)

/* Makes an RMA call that must succeed, and counts it. `target` is a rank of MPI_COMM_WORLD. */
#define RMA(target, call) (CHECK_EQUAL(call, MPI_SUCCESS), (void)tally.operations[target]++)

static inline long long first_difference(const void *a, const void *b, size_t bytes)
{
    if (memcmp(a, b, bytes) == 0)
        return -1;
    size_t offset = 0;
    while (memcmp((const char *)a + offset, (const char *)b + offset, 1) == 0)
        offset++;
    return offset;
}

static inline int error_class(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

/* The first of the values that differs from `expected`, or else `expected`. */
static inline long odd_one_out(const long *values, long count, long expected)
{
    for (long i = 0; i < count; i++)
        if (values[i] != expected)
            return values[i];
    return expected;
}

#define CHECK_ALL(values, count, expected)                                                         \
    CHECK_EQUAL(odd_one_out(values, count, expected), expected)

#endif
