/* What a long job does over and over, and what it does beside MPI. */
#include "board.h"
#include "usage.h"

#include <limits.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* Ours, and our ghost's. */
struct usages {
    struct usage of[2];
};

static struct usages measure(void)
{
    barrier();
    struct usages usages = {{usage_of(getpid()), usage_of(ghost_of(rank))}};
    CHECK(usages.of[0].arena_mappings > 0);
    barrier();
    return usages;
}

static void use(MPI_Win win, int target, int world_rank)
{
    long one = 1;
    MPI_Win_lock(MPI_LOCK_SHARED, target, MPI_MODE_NOCHECK, win);
    RMA(world_rank, MPI_Accumulate(&one, 1, MPI_LONG, target, 0, 1, MPI_LONG, MPI_SUM, win));
    MPI_Win_unlock(target, win);
}

static void a_thousand_windows(void)
{
    /* So many may have a window of the MPI library's too, for which it maps what it likes. */
    enum { WINDOWS = 1000, WITH_NATIVE = 128 };
    static MPI_Win windows[WINDOWS];
    static long *bases[WINDOWS];
    struct usages first = {0}, settled = {0};
    open_board();
    for (int i = 0; i < WINDOWS; i++) {
        bases[i] = window_of_longs(1 + i, &windows[i]);
        use(windows[i], next, next);
        if (i == 0)
            first = measure();
        if (i == WITH_NATIVE)
            settled = measure();
    }
    struct usages last = measure();
    for (int i = 0; i < LENGTH(last.of); i++) {
        CHECK_EQUAL(last.of[i].descriptors, first.of[i].descriptors);
        CHECK(last.of[i].arena_mappings < first.of[i].arena_mappings + WINDOWS / 10);
        CHECK(last.of[i].mappings < settled.of[i].mappings + (WINDOWS - WITH_NATIVE) / 10);
    }
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_sync(windows[i]);
        CHECK_EQUAL(*bases[i], 1);
        MPI_Win_free(&windows[i]);
    }
}

static void cycle(long number)
{
    MPI_Win win;
    long stack = 0, *base = &stack;
    MPI_Aint bytes = (MPI_Aint)sizeof(long) << number % 13;
    bool dynamic = number % 4 == 3;
    if (number % 4 < 2)
        MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    else if (!dynamic)
        MPI_Win_create(base, sizeof *base, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    if (dynamic) {
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &base);
        MPI_Win_attach(win, base, bytes);
    } else {
        use(win, next, next);
    }
    MPI_Win_free(&win);
    if (dynamic)
        MPI_Free_mem(base);
    CHECK_EQUAL(stack, number % 4 == 2);
}

static long lesser(long a, long b)
{
    return a < b ? a : b;
}

/* Intel MPI allocates 1.4 MiB for nonblocking collectives, and touches it over thousands of them.
 */
static void touch_intels_pool(void)
{
    long one = 1, *all = longs_of(size, 0);
    for (int i = 0; i < 100000; i++) {
        MPI_Request request;
        MPI_Iallgather(&one, 1, MPI_LONG, all, 1, MPI_LONG, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    free(all);
}

/* The MPI library may enlarge a pool at any time, as UCX does when a message of a new size first
 * comes before its receive. That happens once, whereas a leak shows in every stretch of cycles. */
static void cycles_leak_nothing(void)
{
    enum { WARM_UP = 3000, STRETCHES = 4 }; /* the report stops growing after 1000 windows */
    long cycles = numeric_argument() / STRETCHES;
    struct usages marks[1 + STRETCHES];
    open_board();
    prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
    if (is_intel_mpi())
        touch_intels_pool();
    for (int stretch = 0; stretch <= STRETCHES; stretch++) {
        for (long i = 0; i < (stretch ? cycles : WARM_UP); i++)
            cycle(i);
        marks[stretch] = measure();
    }
    for (int i = 0; i < LENGTH(marks->of); i++) {
        long mappings = LONG_MAX, bytes = LONG_MAX;
        describe("%s", i ? "the ghost" : "the rank");
        for (int stretch = 1; stretch <= STRETCHES; stretch++) {
            const struct usage *before = &marks[stretch - 1].of[i], *after = &marks[stretch].of[i];
            CHECK_EQUAL(after->descriptors, before->descriptors);
            CHECK_EQUAL(after->arena_mappings, before->arena_mappings);
            CHECK_EQUAL(after->arena_bytes, before->arena_bytes);
            mappings = lesser(mappings, after->mappings - before->mappings);
            bytes = lesser(bytes, after->private_bytes - before->private_bytes);
        }
        describe("%s grew by at least %ld mappings and %ld bytes in each %ld cycles",
                 i ? "the ghost" : "the rank", mappings, bytes, cycles);
        CHECK(mappings <= 0);
        /* The least that malloc could lose in every fourth cycle is 8 bytes a cycle. */
        CHECK(bytes < 2 * cycles);
        /* A table that doubles may stand still for a whole stretch. */
        bytes = marks[STRETCHES].of[i].private_bytes - marks[0].of[i].private_bytes;
        describe("%s grew by %ld bytes in all", i ? "the ghost" : "the rank", bytes);
        CHECK(bytes < 8 * cycles * STRETCHES);
    }
}

static int count_removal(MPI_Comm comm, int keyval, void *value, void *state)
{
    (void)keyval;
    CHECK(comm == MPI_COMM_WORLD && value == state);
    ++*(char *)state;
    return MPI_SUCCESS;
}

static int count_twice(MPI_Comm comm, int keyval, void *value, void *state)
{
    count_removal(comm, keyval, value, state);
    return count_removal(comm, keyval, value, state);
}

/* Some libraries make a key for each of their objects, with the object as its state. */
static void keys_leak_nothing(void)
{
    enum { KEYS = 200000 };
    static char removals[KEYS];
    MPI_Win win;
    window_of_longs(1, &win);
    long before = usage_of(getpid()).private_bytes;
    for (int i = 0; i < KEYS; i++) {
        int keyval;
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, i % 3 ? count_removal : count_twice, &keyval,
                               &removals[i]);
        MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, &removals[i]);
        MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval);
        MPI_Comm_free_keyval(&keyval);
        CHECK_EQUAL(removals[i], i % 3 ? 1 : 2);
    }
    CHECK(usage_of(getpid()).private_bytes - before < 8L * KEYS);
    MPI_Win_free(&win);
}

/* Each half has a rank on every node, and makes windows of its own sizes at its own pace. */
static void disjoint_communicators(void)
{
    MPI_Comm half;
    int member, members, side = rank % 2;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &half);
    MPI_Comm_rank(half, &member);
    MPI_Comm_size(half, &members);
    int target = (member + 1) % members;
    for (int round = 0; round < 100 + 50 * side; round++) {
        MPI_Win win;
        long *base = window_on(half, (1 + round * (1 + side)) * KIB, sizeof(long), &win);
        use(win, target, 2 * target + side);
        barrier_on(half);
        MPI_Win_sync(win);
        CHECK_EQUAL(*base, 1);
        MPI_Win_free(&win);
    }
    MPI_Comm_free(&half);
}

static void check_exit(int status, int expected)
{
    CHECK(WIFEXITED(status));
    CHECK_EQUAL(WEXITSTATUS(status), expected);
}

/* With transfers under way. The child overwrites its copy of the window, and leaves by exit. The
 * argument counts the node's ranks: with several, the child shares the window and has no copy. */
static void children(void)
{
    enum { LONGS = 200000, ROUNDS = 3 };
    MPI_Win win;
    long *base = window_of_longs(LONGS, &win), *ones = longs_of(LONGS, 1);
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < ROUNDS; round++) {
        int status = -1;
        add_longs(ones, LONGS, next, 0, win);
        pid_t child = fork();
        if (child == 0) {
            if (numeric_argument() == 1)
                memset(base, 77, LONGS * sizeof *base);
            exit(EXIT_SUCCESS);
        }
        CHECK_EQUAL(waitpid(child, &status, 0), child);
        check_exit(status, 0);
        /* NOLINTNEXTLINE(cert-env33-c) */
        check_exit(system("! ls -l /proc/self/fd/ | grep memfd:wraith && exit 5"), 5);
    }
    settle(win);
    CHECK_ALL(base, LONGS, ROUNDS);
    unlock_and_free(&win);
    free(ones);
}

/* Keeps a window open until the file "go" appears, for a test that looks on from outside. */
static void observed(void)
{
    enum { LONGS = 1000 };
    MPI_Win win;
    long mark = numeric_argument(), *base = window_of_longs(LONGS, &win);
    long *marks = longs_of(LONGS, mark);
    MPI_Win_lock_all(0, win);
    put_longs(marks, LONGS, next, 0, win);
    settle(win);
    close(creat("ready", 0600));
    while (access("go", F_OK) != 0)
        usleep(2000);
    add_longs(marks, LONGS, next, 0, win);
    settle(win);
    CHECK_ALL(base, LONGS, 2 * mark);
    unlock_and_free(&win);
    free(marks);
}

static long signals;

static void count_signal(int number)
{
    (void)number;
    __atomic_fetch_add(&signals, 1, __ATOMIC_RELEASE);
}

static void checkpoint_on_a_signal(void)
{
    MPI_Win win;
    sigaction((int)numeric_argument(), &(struct sigaction){.sa_handler = count_signal}, NULL);
    *window_of_longs(1, &win) = 1 + rank;
    MPI_Win_lock_all(0, win);
    settle(win);
    close(creat("ready", 0600));
    watch(&signals, 1);
    check_remote(1, next, 0, 1 + next, win);
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    publish_pid();
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(a_thousand_windows), CASE(cycles_leak_nothing),
                     CASE(keys_leak_nothing), CASE(disjoint_communicators), CASE(children),
                     CASE(observed), CASE(checkpoint_on_a_signal));
}
