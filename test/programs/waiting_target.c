/* Rank 0 works on the last rank, which waits in MPI, computes, or takes turns at both. */
#include "last_rank.h"

#include <sched.h>

enum { STRIDE = 3 };

static void in_each_wait(void)
{
    open_window();
    long count = 0;
    for (double start = MPI_Wtime(); rank == 0 && goes_on(count, start); count++) {
        MPI_Win_lock(count % 2 ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, last, 0, win);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, last, place(0), win), count);
        MPI_Win_unlock(last, win);
    }
    wait_or_release();
    close_window();
}

/* Each round is three accumulates of that many longs, and a flush. */
static void add_in_threes(int count)
{
    long *ones = longs_of(count, 1);
    open_window();
    MPI_Win_lock_all(0, win);
    long rounds = 0;
    for (double start = MPI_Wtime(); rank == 0 && goes_on(3 * rounds, start); rounds++) {
        for (long i = 0; i < 3; i++)
            add_longs(ones, count, last, place(i * count), win);
        MPI_Win_flush(last, win);
    }
    wait_or_release();
    MPI_Bcast(&rounds, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    settle(win);
    CHECK_ALL(mine, 3L * count, rank == last ? rounds : 0);
    MPI_Win_unlock_all(win);
    close_window();
    free(ones);
}

static void short_bursts(void)
{
    add_in_threes(1);
}

static void medium_operations(void)
{
    add_in_threes(2501);
}

static void spin(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;)
        continue;
}

static long model[LONGS];
static uint64_t state;

static long below(long limit)
{
    return (long)(random_next(&state) % limit);
}

struct fetched {
    long *values, *expected, count;
};

static MPI_Datatype choose_type(int count, int places[])
{
    MPI_Datatype type;
    long shape = below(3), shift = below(count);
    for (int i = 0; i < count; i++)
        places[i] = shape == 0 ? i : shape == 1 ? STRIDE * i : STRIDE * (int)((i + shift) % count);
    MPI_Type_create_indexed_block(count, 1, places, MPI_LONG, &type);
    MPI_Type_commit(&type);
    return type;
}

/* All overlap near the start, so one that is lost, repeated or out of order shows in the next. */
static struct fetched issue_one(long *supplied)
{
    static const int counts[] = {1, 1, 1, 1, 3, 60, 300, 1100, 5000, LONGS / STRIDE - 8};
    static int places[LONGS];
    int count = counts[below(below(8) ? 7 : LENGTH(counts))];
    long start = below(4), kind = below(4);
    MPI_Datatype type = choose_type(count, places);
    struct fetched fetched = {longs_of(count, -1), longs_of(count, 0), kind >= 2 ? count : 0};
    for (int i = 0; i < count; i++) {
        long *word = &model[start + places[i]];
        supplied[i] = below(1000);
        fetched.expected[i] = *word;
        *word = kind == 0 ? supplied[i] : kind == 2 ? *word : *word + supplied[i];
    }
    MPI_Aint at = place(start);
    if (kind == 0)
        RMA(last, MPI_Put(supplied, count, MPI_LONG, last, at, 1, type, win));
    else if (kind == 1)
        RMA(last, MPI_Accumulate(supplied, count, MPI_LONG, last, at, 1, type, MPI_SUM, win));
    else if (kind == 2)
        RMA(last, MPI_Get(fetched.values, count, MPI_LONG, last, at, 1, type, win));
    else
        RMA(last, MPI_Get_accumulate(supplied, count, MPI_LONG, fetched.values, count, MPI_LONG,
                                     last, at, 1, type, MPI_SUM, win));
    MPI_Type_free(&type);
    return fetched;
}

static void issue_a_round(void)
{
    enum { MOST = 12 };
    static long supplied[MOST][LONGS / STRIDE];
    struct fetched fetched[MOST];
    long count = below(2) ? 1 : 1 + below(MOST);
    for (int i = 0; i < count; i++)
        fetched[i] = issue_one(supplied[i]);
    MPI_Win_flush(last, win);
    for (int i = 0; i < count; i++) {
        CHECK_BYTES(fetched[i].values, fetched[i].expected, fetched[i].count * sizeof(long));
        free(fetched[i].values);
        free(fetched[i].expected);
    }
}

static void it_comes_and_goes(void)
{
    state = numeric_argument() + rank;
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(0, win);
    long rounds = 0;
    for (double start = MPI_Wtime(); rank == 0 && goes_on(rounds, start); rounds++)
        issue_a_round();
    if (rank == 0)
        send_signal(last);
    for (int is_over = 0; rank == last && !is_over;) {
        for (long polls = below(20000); polls >= 0 && !is_over; polls--)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &is_over, MPI_STATUS_IGNORE);
        spin((double)below(1000) * 1e-6);
    }
    if (rank == last)
        await_signal(0);
    close_against_model(model);
}

/* Has the last rank serve for a while. It returns outside MPI, and rank 0 still counts on it. */
static void win_trust_and_leave(void)
{
    for (long count = 0; rank == 0 && count < ENOUGH / 10; count++)
        fetch_long(1, MPI_SUM, last, place(1), win);
    wait_or_release();
    meet();
}

/* Nothing but a recall completes these, and the offers lie unread until MPI_Finalize. */
static void it_leaves_for_good(void)
{
    enum { ROUNDS = 20 };
    long *ones = longs_of(LONGS / STRIDE, 1);
    open_board();
    for (int round = 0; round < ROUNDS; round++) {
        open_window();
        MPI_Win_lock_all(0, win);
        win_trust_and_leave();
        int count = round % 2 ? LONGS / STRIDE : 1;
        if (rank == 0)
            add_longs(ones, count, last, place(2), win);
        if (rank == 0 && round % 4 < 2)
            MPI_Win_flush(last, win);
        else if (rank == 0 && round % 8 >= 4)
            MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        if (rank == last)
            watch(&mine[1 + count], 1);
        if (rank == last && round % 8 >= 6)
            MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        meet();
        settle(win);
        CHECK_ALL(mine + 2, count, rank == last);
        MPI_Win_unlock_all(win);
        close_window();
    }
    free(ones);
}

/* The origin makes no call after its unlock until the target has had the lock. */
static void an_unlock_needs_no_later_call(void)
{
    open_board();
    open_window();
    for (int round = 0; round < 20; round++) {
        if (rank == 0)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, win);
        win_trust_and_leave();
        if (rank == 0)
            MPI_Win_unlock(last, win);
        meet();
        if (rank == last) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, win);
            CHECK_EQUAL(mine[1], (round + 1L) * (ENOUGH / 10));
            MPI_Win_unlock(last, win);
        }
        meet();
    }
    close_window();
}

static void many_pieces_while_it_is_away(void)
{
    enum { PIECES = LONGS / STRIDE, ROUNDS = 50 };
    long *ones = longs_of(PIECES, 1);
    MPI_Datatype type;
    MPI_Type_vector(PIECES, 1, STRIDE, MPI_LONG, &type);
    MPI_Type_commit(&type);
    open_board();
    open_window();
    MPI_Win_lock_all(0, win);
    meet();
    dawdle();
    for (int round = 0; rank == 0 && round < ROUNDS; round++)
        RMA(last, MPI_Accumulate(ones, PIECES, MPI_LONG, last, place(0), 1, type, MPI_SUM, win));
    meet();
    settle(win);
    for (int i = 0; rank == last && i < LONGS; i++)
        CHECK_EQUAL(mine[i], i % STRIDE ? 0 : ROUNDS);
    MPI_Win_unlock_all(win);
    close_window();
    MPI_Type_free(&type);
    free(ones);
}

/* The operations that an unlock follows may be queued behind one of another window. */
static void an_unlock_overtakes_nothing(void)
{
    enum { ROUNDS = 300, BLOCK = LONGS / 2 };
    MPI_Win other;
    long *ones = longs_of(BLOCK, 1);
    open_window();
    MPI_Win_create(mine, LONGS * sizeof *mine, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &other);
    count_window(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, other);
    for (long round = 1; round <= ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, win);
        if (rank == last) {
            long first = mine[0];
            spin(20e-6);
            CHECK_EQUAL(mine[BLOCK], first);
        } else {
            if (round % 3 == 0)
                add_longs(ones, BLOCK - 2, last, place(BLOCK + 1), other);
            add_longs(ones, 1, last, place(0), win);
            add_longs(ones, 2, last, place(BLOCK), win);
        }
        MPI_Win_unlock(last, win);
    }
    unlock_and_free(&other);
    close_window();
    free(ones);
}

static int errors;
static MPI_Comm culprit;

static void note_error(MPI_Comm *comm, int *error, ...)
{
    errors += error_class(*error) == MPI_ERR_TRUNCATE;
    culprit = *comm;
}

static void a_receive_is_as_it_was(void)
{
    long two[2] = {3, 4};
    bool names_source = getenv("TEST_NAME_SOURCE");
    MPI_Comm comms[3] = {MPI_COMM_WORLD};
    MPI_Errhandler handler;
    MPI_Status status;
    open_window();
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[1]);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[2]);
    MPI_Comm_set_errhandler(comms[1], handler);
    MPI_Comm_set_errhandler(comms[2], MPI_ERRORS_RETURN);
    for (int i = 2; i >= 0; i--) {
        if (i == 0)
            MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
        for (int count = 2; count > 0 && rank == 0; count--)
            MPI_Send(two, 2, MPI_LONG, last, 7, comms[i]);
        if (rank != last)
            continue;
        status.MPI_ERROR = -5;
        MPI_Recv(two, 2, MPI_LONG, names_source ? 0 : MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i],
                 &status);
        CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 7 && status.MPI_ERROR == -5);
        MPI_Recv(two, 1, MPI_LONG, 0, 7, comms[i], &status);
        CHECK_EQUAL(errors, 2 - i);
        CHECK(i == 2 || culprit == comms[i]);
    }
    MPI_Recv(two, 2, MPI_LONG, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    CHECK_EQUAL(status.MPI_SOURCE, MPI_PROC_NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Barrier(MPI_COMM_WORLD); /* or the receive from any source might take this */
    status.MPI_ERROR = -5;
    MPI_Sendrecv(two, 1, MPI_LONG, (rank + 1) % size, 8, two + 1, 1, MPI_LONG, (rank + last) % size,
                 MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    CHECK(status.MPI_TAG == 8 && two[1] == 3 && status.MPI_ERROR == -5);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&comms[1]);
    MPI_Comm_free(&comms[2]);
    close_window();
}

/* Ranks have different windows open, and must still make the same kind of barrier. */
static void barriers_match(void)
{
    MPI_Comm pair, copy;
    MPI_Win part;
    open_board();
    MPI_Comm_split(MPI_COMM_WORLD, rank == 0 || rank == size - 1, rank, &pair);
    for (long step = 0; step < 12; step++) {
        if (step == 1)
            open_window();
        if (step == 2)
            MPI_Comm_dup(MPI_COMM_WORLD, &copy);
        if (step == 3 && (rank == 0 || rank == last))
            window_on(pair, 8, 1, &part);
        if (step == 5)
            close_window();
        if (step == 9 && (rank == 0 || rank == last))
            MPI_Win_free(&part);
        if (rank == step % size)
            pass_turn();
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_EQUAL(board->turn, step + 1);
        MPI_Barrier(pair);
        MPI_Barrier(step >= 2 ? copy : MPI_COMM_WORLD);
    }
    MPI_Comm_free(&copy);
    MPI_Comm_free(&pair);
}

static int call_a_barrier(MPI_Comm comm, int key, void *value, void *calls)
{
    ++*(int *)calls;
    return MPI_Barrier(comm);
}

static void a_barrier_in_a_delete_callback(void)
{
    for (int is_late = 0; is_late < 2; is_late++) {
        MPI_Comm comm;
        int key, calls = 0;
        MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &comm);
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, call_a_barrier, &key, &calls);
        if (!is_late)
            MPI_Comm_set_attr(comm, key, NULL);
        window_on(comm, 8, 1, &win);
        if (is_late)
            MPI_Comm_set_attr(comm, key, NULL);
        MPI_Win_free(&win);
        MPI_Comm_free(&comm);
        MPI_Comm_free_keyval(&key);
        CHECK_EQUAL(calls, 1);
    }
}

/* Linux tends to leave two ranks that wake each other on one core of a busy machine. */
static void take_own_core(void)
{
    cpu_set_t cpus;
    CHECK_EQUAL(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus) && seen++ != rank)
            CPU_CLR(cpu, &cpus);
    if (size == 2 && CPU_COUNT(&cpus) == 1)
        CHECK_EQUAL(sched_setaffinity(0, sizeof cpus, &cpus), 0);
}

/* From rank 0. The second of the two has no data, though only one rank's count says so. */
static void broadcast(long *value)
{
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_LONG, &empty);
    MPI_Type_commit(&empty);
    MPI_Bcast(value, 1, MPI_LONG, 0, MPI_COMM_WORLD);
#if MPICH_NUMVERSION / 10000000 == 4
    MPI_Bcast(value, rank == 0 ? 0 : 1, empty, 0, MPI_COMM_WORLD);
#else
    /* Open MPI and MPICH 5 lose their own order of messages if the counts differ. */
    MPI_Bcast(value, 1, empty, 0, MPI_COMM_WORLD);
#endif
    MPI_Type_free(&empty);
}

/* The last rank waits only in a collective while operations come. MPI_Allreduce needs no barrier.
 */
static void in_collectives(void)
{
    enum { ROUNDS = 40 };
    take_own_core();
    open_board();
    open_window();
    /* The first calls get gates with no sign of need. */
    for (int i = 0; i < 16; i++)
        broadcast(&(long){0});
    MPI_Win_lock_all(0, win);
    for (long round = 0, count = 0; round < ROUNDS; round++) {
        long given = round + rank, sum = -1;
        if (!waits_in("allreduce") && round % 4 == 0)
            MPI_Barrier(MPI_COMM_WORLD);
        meet();
        for (double end = MPI_Wtime() + 0.003;
             rank == 0 && (count < 10 * round || MPI_Wtime() < end); count++)
            CHECK_EQUAL(fetch_long(1, MPI_SUM, last, place(0), win), count);
        long expected = size * round + size * (size - 1) / 2;
        if (waits_in("bcast"))
            broadcast(rank == 0 ? &expected : &sum);
        else if (waits_in("reduce"))
            MPI_Reduce(&given, &sum, 1, MPI_LONG, MPI_SUM, last, MPI_COMM_WORLD);
#if MPI_VERSION >= 4
        else if (rank == last)
            MPI_Allreduce_c(&given, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
#endif
        else
            MPI_Allreduce(&given, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        CHECK(rank != last || sum == expected);
    }
    MPI_Win_unlock_all(win);
    close_window();
}

static void memory_that_it_may_not_touch(void)
{
    long page = sysconf(_SC_PAGESIZE), value = 1;
    open_window();
    char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    MPI_Aint theirs = (MPI_Aint)pages;
    MPI_Bcast(&theirs, 1, MPI_AINT, last, MPI_COMM_WORLD);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    for (int round = 0; rank == 0 && round < 40; round++) {
        for (int i = 0; i < 50; i++)
            check_remote(1, last, theirs, 0, win);
        int error = round % 2 ? MPI_Put(&value, 1, MPI_LONG, last, theirs, 1, MPI_LONG, win)
                              : MPI_Get(&value, 1, MPI_LONG, last, theirs + page, 1, MPI_LONG, win);
        tally.operations[last] += !error;
        CHECK_EQUAL(error_class(error ? error : MPI_Win_flush(last, win)), MPI_ERR_RMA_RANGE);
    }
    wait_or_release();
    MPI_Win_unlock_all(win);
    close_window();
    munmap(pages, 2 * page);
}

enum { READ_ONLY, FORBIDDEN, UNMAPPED, SOUND, KINDS_OF_PAGE };

static void spoil(char *pages, long page)
{
    mprotect(pages + READ_ONLY * page, page, PROT_READ);
    mprotect(pages + FORBIDDEN * page, page, PROT_NONE);
    munmap(pages + UNMAPPED * page, page);
}

static void check_refused(int times, int count, MPI_Aint at, bool writes)
{
    static long zeros[LONGS];
    int error = MPI_SUCCESS;
    for (int i = 0; i < times && !error; i++) {
        error = writes ? MPI_Put(zeros, count, MPI_LONG, last, at, count, MPI_LONG, win)
                       : MPI_Get(zeros, count, MPI_LONG, last, at, count, MPI_LONG, win);
        tally.operations[last] += !error;
    }
    CHECK_EQUAL(error_class(error ? error : MPI_Win_flush(last, win)), MPI_ERR_RMA_RANGE);
}

/* The pages go after it has served operations on them. TEST_PROTECTED also tries those that are
 * still mapped. */
static void memory_that_goes_missing(void)
{
    long page = sysconf(_SC_PAGESIZE), bytes = KINDS_OF_PAGE * page;
    /* Far from where the kernel would fill the hole. */
    char *pages =
        mmap((void *)(3L << 44), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    last = size - 1;
    base = flavour_is("dynamic") ? (MPI_Aint)pages : 0;
    MPI_Bcast(&base, 1, MPI_AINT, last, MPI_COMM_WORLD);
    if (base) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        MPI_Win_attach(win, pages, bytes);
    } else {
        MPI_Win_create(pages, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    }
    count_window(MPI_COMM_WORLD);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    for (int i = 0; rank == 0 && i < ENOUGH / 10; i++)
        check_remote(1, last, base + UNMAPPED * page, 0, win);
    wait_or_release();
    spoil(pages, page);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; rank == 0 && round < 36; round++) {
        int kind = getenv("TEST_PROTECTED") ? round % SOUND : UNMAPPED;
        for (int i = 0; i < 50; i++)
            check_remote(1, last, base + SOUND * page, 0, win);
        check_refused(round < 18 ? 1 : 10, 1, base + kind * page, kind == READ_ONLY || round % 2);
        check_refused(1, (int)(2 * page / sizeof(long)), base + UNMAPPED * page, round % 2);
    }
    wait_or_release();
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(
        getenv("TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, CASE(in_each_wait),
        CASE(short_bursts), CASE(medium_operations), CASE(many_pieces_while_it_is_away),
        CASE(an_unlock_overtakes_nothing), CASE(it_comes_and_goes), CASE(it_leaves_for_good),
        CASE(an_unlock_needs_no_later_call), CASE(a_receive_is_as_it_was), CASE(barriers_match),
        CASE(a_barrier_in_a_delete_callback), CASE(in_collectives),
        CASE(memory_that_it_may_not_touch), CASE(memory_that_goes_missing));
}
