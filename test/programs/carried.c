/* Short operations that travel with the end of their epoch. Each rank writes to the next. */
#include "board.h"

#include <dlfcn.h>

enum { LONGS = 2048, ROUNDS = 200 };

static MPI_Win win;
static long *mine;
static MPI_Group origins, targets;

static bool fences(void)
{
    return strcmp(argument, "fence") == 0;
}

static void open_window(void)
{
    MPI_Group world;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &previous, &origins);
    MPI_Group_incl(world, 1, &next, &targets);
    MPI_Group_free(&world);
    if (!mine)
        mine = window_of_longs(LONGS, &win);
}

static void close_window(void)
{
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
    MPI_Win_free(&win);
    mine = NULL;
}

static bool locks(void)
{
    return strcmp(argument, "lock") == 0;
}

static void begin(void)
{
    if (fences()) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else if (locks()) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    } else {
        MPI_Win_post(origins, 0, win);
        MPI_Win_start(targets, 0, win);
    }
}

static int end_access(void)
{
    return fences()  ? MPI_Win_fence(0, win)
           : locks() ? MPI_Win_unlock(next, win)
                     : MPI_Win_complete(win);
}

static void end_exposure(bool polls)
{
    if (locks())
        MPI_Barrier(MPI_COMM_WORLD);
    else if (!fences() && !polls)
        MPI_Win_wait(win);
    for (int attempt = 0, is_over = locks() || fences() || !polls; !is_over; attempt++) {
        relax(attempt);
        MPI_Win_test(win, &is_over);
    }
}

static int end(bool polls)
{
    int error = end_access();
    end_exposure(polls);
    return error;
}

static void only_short_writes(void)
{
    open_window();
    for (long round = 1; round <= ROUNDS; round++) {
        begin();
        add_longs(&round, 1, next, 1, win);
        CHECK_EQUAL(end(round % 2), MPI_SUCCESS);
        CHECK_EQUAL(mine[1], round * (round + 1) / 2);
    }
    close_window();
}

/* Wraith calls this in place of the MPI library's. */
static long short_sends;

int PMPI_Isend(const void *buffer, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    static __typeof__(PMPI_Isend) *isend;
    if (!isend)
        isend = dlsym(RTLD_NEXT, "PMPI_Isend");
    __atomic_add_fetch(&short_sends, count <= 1, __ATOMIC_RELAXED);
    return isend(buffer, count, type, dest, tag, comm, request);
}

/* A round has one to begin its epoch, and would have one more to end it. */
static void few_messages_between_ranks(void)
{
    short_sends = 0;
    only_short_writes();
    CHECK(short_sends >= ROUNDS && short_sends < ROUNDS * 3 / 2);
}

/* The last of a round's operations on a word wins, whichever way each travels. */
static void among_other_operations(void)
{
    static const int counts[] = {1, 1, 1, 20, 40, 200, LONGS};
    static long values[5][LONGS];
    uint64_t state = 1;
    open_window();
    for (long round = 1, value = 0; round <= ROUNDS; round++) {
        long seen[LENGTH(values)], expected[LENGTH(values)],
            operations = 1 + round % LENGTH(values);
        begin();
        for (int i = 0; i < operations; i++) {
            int count = counts[random_next(&state) % LENGTH(counts)];
            seen[i] = expected[i] = value;
            if (random_next(&state) % 4 == 0) {
                seen[i] = -1;
                get_longs(&seen[i], 1, next, 0, win);
            } else {
                fill_longs(values[i], count, ++value);
                put_longs(values[i], count, next, 0, win);
            }
        }
        CHECK_EQUAL(end(false), MPI_SUCCESS);
        CHECK_BYTES(seen, expected, operations * sizeof *seen);
        CHECK_EQUAL(mine[0], value);
    }
    close_window();
}

/* Some epochs end with a batch and some with a message, and a rank may be one ahead. Long puts have
 * a fence make a native window on the way. */
static void at_different_paces(void)
{
    static long values[LONGS / 2];
    uint64_t state = 1, pace = 2 + rank;
    open_window();
    if (fences())
        begin();
    for (long round = 1, expected[2] = {0, 0}; round <= 5 * ROUNDS; round++) {
        int count = 0;
        for (int origin = 0; origin < size; origin++) {
            int theirs = (int[]){0, 1, 1, LONGS / 2}[random_next(&state) % 4];
            count = origin == rank ? theirs : count;
            expected[round % 2] = origin == previous && theirs ? round : expected[round % 2];
        }
        if (!fences())
            begin();
        fill_longs(values, count, round);
        if (count)
            put_longs(values, count, next, round % 2 * (LONGS / 2), win);
        CHECK_EQUAL(end(false), MPI_SUCCESS);
        CHECK_EQUAL(mine[round % 2 * (LONGS / 2)], expected[round % 2]);
        if (random_next(&pace) % 16 == 0)
            usleep(50);
    }
    close_window();
}

/* The end of the epoch may neither wait for its target nor leave the write to it. */
static void the_target_computes(void)
{
    open_board();
    open_window();
    for (long round = 1; round <= ROUNDS / 4; round++) {
        begin();
        if (rank == 0)
            put_longs(&round, 1, next, 0, win);
        else if (rank == 1)
            watch(mine, round);
        if (!fences() && rank == 1)
            watch(&board->turn, round);
        CHECK_EQUAL(end_access(), MPI_SUCCESS);
        if (rank == 0)
            pass_turn();
        end_exposure(false);
    }
    close_window();
}

/* A result lies in the window, and the next rank reads it in the next epoch. */
static void a_fetch_into_the_window(void)
{
    enum { SOURCE = LONGS - 1, LONG_GET = 512 };
    static long seen[LONG_GET];
    open_window();
    for (long round = 1; round <= 10 * ROUNDS; round++) {
        mine[SOURCE] = round;
        MPI_Win_fence(0, win);
        if (rank == round % size)
            get_longs(mine, 1, next, SOURCE, win);
        MPI_Win_fence(0, win);
        if (previous == round % size)
            get_longs(seen, LONG_GET, previous, 0, win);
        MPI_Win_fence(0, win);
        CHECK(previous != round % size || seen[0] == round);
    }
    close_window();
}

/* The write must not be held for a call that comes only after its target has seen it. */
static void the_origin_computes_first(void)
{
    open_window();
    begin();
    put_longs(&(long){1}, 1, next, 0, win);
    watch(mine, 1);
    CHECK_EQUAL(end(false), MPI_SUCCESS);
    close_window();
}

/* Rank 1 has none. */
static void memory_is_missing(void)
{
    long page = sysconf(_SC_PAGESIZE);
    mine =
        mmap((void *)(3L << 44), page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Win_create(mine, page, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (rank == 1)
        munmap(mine, page);
    open_window();
    begin();
    put_longs(&(long){1}, 1, next, 0, win);
    CHECK_EQUAL(error_class(end(false)), rank == 0 ? MPI_ERR_RMA_RANGE : MPI_SUCCESS);
    close_window();
}

int main(int argc, char **argv)
{
    return RUN_CASES(getenv("TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                     CASE(only_short_writes), CASE(few_messages_between_ranks),
                     CASE(among_other_operations), CASE(at_different_paces),
                     CASE(a_fetch_into_the_window), CASE(the_target_computes),
                     CASE(the_origin_computes_first), CASE(memory_is_missing));
}
