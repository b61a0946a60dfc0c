/* What the test programs share: checks, a table of cases, and a tally of RMA calls.
 *
 * A program runs the case that its first argument names. A failed check aborts the job. At the end
 * rank 0 prints the tally, which the suite compares with the library's report. */
#ifndef HARNESS_H
#define HARNESS_H

#include <mpi.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

enum { KIB = 1 << 10, MIB = 1 << 20, MAX_RANKS = 8 };

/* This process in MPI_COMM_WORLD, and its neighbours on a ring. */
static int rank, size, next, previous;

/* The case's own argument, or "". */
static const char *argument = "";

static inline long numeric_argument(void)
{
    return strtol(argument, NULL, 10);
}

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
    long long offset = 0;
    while (((const char *)a)[offset] == ((const char *)b)[offset])
        offset++;
    return offset;
}

static inline int error_class(int code)
{
    int class;
    MPI_Error_class(code, &class);
    return class;
}

static inline void *allocate(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    if (!memory)
        CHECK(!"out of memory");
    return memory;
}

/* SplitMix64: the same sequence on every machine. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline int random_below(uint64_t *state, int limit)
{
    return (int)(random_next(state) % limit);
}

static inline void fill_random(void *memory, size_t bytes, uint64_t seed)
{
    char *cursor = memory;
    uint64_t word = random_next(&seed);
    for (; bytes >= sizeof word; bytes -= sizeof word, cursor += sizeof word) {
        memcpy(cursor, &word, sizeof word);
        word = random_next(&seed);
    }
    memcpy(cursor, &word, bytes);
}

static inline MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

static inline MPI_Datatype vector_of(int count, int block, int stride, MPI_Datatype element)
{
    MPI_Datatype type;
    MPI_Type_vector(count, block, stride, element, &type);
    return committed(type);
}

static inline MPI_Group group_of(int count, const int world_ranks[])
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, count, world_ranks, &group);
    MPI_Group_free(&world);
    return group;
}

/* Jobs here have more processes than cores, so a loop that waits lets the others run. */
static inline void relax(int attempt)
{
    if (attempt > 200)
        usleep(20);
    else if (attempt > 20)
        sched_yield();
}

/* MPI_Barrier spins, which on a crowded machine costs a scheduler slice each time. */
static inline void barrier_on(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    for (int attempt = 0, done = 0; !done; attempt++) {
        relax(attempt);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

static inline void barrier(void)
{
    barrier_on(MPI_COMM_WORLD);
}

/* Waits, without calling MPI, until another rank's operations bring our word up to `value`. */
static inline void watch(const long *word, long value)
{
    for (int attempt = 0; __atomic_load_n(word, __ATOMIC_ACQUIRE) < value; attempt++)
        relax(attempt);
}

/* Gives a library that would wrongly go ahead the time to do so. No right one needs it. */
static inline void dawdle(void)
{
    usleep(10000);
}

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

static inline void fill_longs(long *values, long count, long value)
{
    for (long i = 0; i < count; i++)
        values[i] = value;
}

static inline long *longs_of(long count, long value)
{
    long *values = allocate(count * sizeof *values);
    fill_longs(values, count, value);
    return values;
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

/* With real statuses: GCC 12 takes MPICH's MPI_STATUSES_IGNORE for an array that is too small. */
static inline void wait_all(int count, MPI_Request requests[])
{
    MPI_Status *statuses = allocate(count * sizeof *statuses);
    CHECK_EQUAL(MPI_Waitall(count, requests, statuses), MPI_SUCCESS);
    free(statuses);
}

static inline void send_signal(int to)
{
    MPI_Send(NULL, 0, MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

static inline void await_signal(int from)
{
    MPI_Recv(NULL, 0, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static inline void join_world(void)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > MAX_RANKS)
        CHECK(!"too many ranks");
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
}

static inline void print_tally(void)
{
    long mine[2 + MAX_RANKS] = {tally.checks, tally.windows}, all[MAX_RANKS][2 + MAX_RANKS];
    for (int target = 0; target < size; target++)
        mine[2 + target] = tally.operations[target];
    MPI_Gather(mine, LENGTH(mine), MPI_LONG, all, LENGTH(mine), MPI_LONG, 0, MPI_COMM_WORLD);
    if (rank != 0)
        return;

    /* One write, so that no other output lands inside the line. */
    char line[4096], *end = line;
    long checks = 0, windows = 0;
    for (int origin = 0; origin < size; origin++) {
        checks += all[origin][0];
        windows += all[origin][1];
        for (int target = 0; target < size; target++)
            end += sprintf(end, "%s%ld",
                           target   ? ", "
                           : origin ? "], ["
                                    : "[",
                           all[origin][2 + target]);
    }
    dprintf(STDOUT_FILENO, "tally {\"checks\": %ld, \"windows\": %ld, \"operations\": [%s]]}\n",
            checks, windows, line);
}

struct test_case {
    const char *name;
    void (*run)(void);
};

/* clang-format off */
#define CASE(function) {#function, function}
/* clang-format on */

/* The whole of main(), given the rows of the table of cases. */
#define RUN_CASES(thread_level, ...)                                                               \
    run_case(argc, argv, thread_level, (const struct test_case[]){__VA_ARGS__, {NULL, NULL}})

static inline int run_case(int argc, char **argv, int thread_level, const struct test_case *cases)
{
    while (cases->name && (argc < 2 || strcmp(cases->name, argv[1]) != 0))
        cases++;
    if (!cases->name) {
        fprintf(stderr, "usage: %s CASE [ARGUMENT]\n", argv[0]);
        return 2;
    }
    if (argc > 2)
        argument = argv[2];

    int provided = MPI_THREAD_SINGLE;
    if (thread_level == MPI_THREAD_SINGLE)
        MPI_Init(&argc, &argv);
    else
        MPI_Init_thread(&argc, &argv, thread_level, &provided);
    join_world();
    if (provided < thread_level)
        CHECK(!"thread level not provided");
    cases->run();
    print_tally();
    MPI_Finalize();
    return 0;
}

#endif
