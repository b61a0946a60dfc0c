/* Rank 0 works on the last rank, which waits in MPI, computes, or takes turns at both. */
#include "board.h"
#include "calls.h"

#include <pthread.h>

enum { LONGS = 96 * 1024, STRIDE = 3, ENOUGH = 3000 };

static MPI_Win win;
static long *mine, *attached;
static MPI_Aint base;
static int last;

static void open_window(void)
{
    last = size - 1;
    base = 0;
    attached = NULL;
    if (!flavour_is("dynamic")) {
        mine = window_on(MPI_COMM_WORLD, LONGS * sizeof *mine, 1, &win);
    } else {
        mine = attached = longs_of(LONGS, 0);
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        count_window(MPI_COMM_WORLD);
        MPI_Win_attach(win, mine, LONGS * sizeof *mine);
        MPI_Get_address(mine, &base);
        MPI_Bcast(&base, 1, MPI_AINT, last, MPI_COMM_WORLD);
    }
}

static void close_window(void)
{
    MPI_Win_free(&win);
    free(attached);
}

static MPI_Aint place(long index)
{
    return base + index * (MPI_Aint)sizeof *mine;
}

static bool waits_in(const char *call)
{
    return strcmp(argument, call) == 0;
}

/* The last rank waits until rank 0 comes here too. */
static void wait_or_release(void)
{
    static long large[LONGS];
    MPI_Request request;
    MPI_Message message;
    int found = 0;
    if (waits_in("barrier")) {
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (waits_in("allreduce")) {
        MPI_Allreduce(MPI_IN_PLACE, &found, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    } else if (waits_in("send") || waits_in("ssend")) {
        int count = waits_in("send") ? LONGS : 1;
        if (rank == 0)
            MPI_Recv(large, count, MPI_LONG, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        else
            (count > 1 ? MPI_Send : MPI_Ssend)(large, count, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    } else if (rank == 0) {
        send_signal(last);
    } else if (waits_in("wait") || waits_in("test")) {
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        while (waits_in("test") && !found)
            MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else if (waits_in("mprobe")) {
        MPI_Mprobe(0, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    } else {
        if (waits_in("probe"))
            MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        while (waits_in("iprobe") && !found)
            MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        await_signal(0);
    }
}

/* Long enough for the two to be running at the same time even on a busy machine. */
static bool goes_on(long count, double start)
{
    return count < ENOUGH || MPI_Wtime() < start + 0.1;
}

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

static void put_and_get(long count)
{
    put_longs(&count, 1, last, place(LONGS - 1), win);
    check_remote(1, last, place(LONGS - 1), count, win);
}

/* Where the network needs the target, the MPI library's window comes with a barrier or fence. */
static void wish_for_the_host_route(void)
{
    static const long zero = 0;
    bool fences = getenv("TEST_FENCE");
    if (fences)
        MPI_Win_fence(0, win);
    else
        MPI_Win_lock_all(0, win);
    for (int i = 0; i < 40; i++) {
        if (rank == 0)
            put_longs(&zero, 1, last, place(LONGS - 1), win);
        if (fences)
            MPI_Win_fence(i < 39 ? 0 : MPI_MODE_NOSUCCEED, win);
        else
            MPI_Win_flush(last, win);
    }
    if (!fences) {
        MPI_Win_unlock_all(win);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* The window stays open. */
static void puts_and_gets(void)
{
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(0, win);
    long count = 0;
    for (double start = MPI_Wtime(); rank == 0 && goes_on(count, start); count++)
        put_and_get(count);
    wait_or_release();
    MPI_Win_unlock_all(win);
}

static void it_never_waits(void)
{
    open_board();
    open_window();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    meet();
    for (long count = 0; rank == 0 && count < 20; count++) {
        put_and_get(count);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, last, place(0), win), count);
    }
    meet();
    MPI_Win_unlock_all(win);
    close_window();
}

/* Only its progress thread can serve what the origin has handed to the MPI library by then. */
static void it_leaves_the_host_route(void)
{
    enum { BLOCK = LONGS / 2 };
    long *values = longs_of(BLOCK, 0);
    open_board();
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(0, win);
    for (long round = 1; round <= 20; round++) {
        int count = round % 4 < 2 ? 1 : BLOCK;
        for (long i = 0; rank == 0 && i < ENOUGH / 10; i++)
            check_remote(1, last, place(LONGS - 1), 0, win);
        wait_or_release();
        meet();
        fill_longs(values, count, round);
        if (rank == 0 && round % 2)
            put_longs(values, count, last, place(0), win);
        if (rank == 0 && round % 2)
            MPI_Win_flush(last, win);
        else if (rank == 0)
            check_remote(count, last, place(0), 0, win);
        meet();
        CHECK_ALL(mine, count, rank == last && round % 2 ? round : 0);
        fill_longs(mine, count, 0);
        settle(win);
    }
    MPI_Win_unlock_all(win);
    close_window();
    free(values);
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
    MPI_Bcast(model, LONGS, MPI_LONG, 0, MPI_COMM_WORLD);
    MPI_Win_sync(win);
    if (rank == last)
        CHECK_BYTES(mine, model, sizeof model);
    MPI_Win_unlock_all(win);
    close_window();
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

static void add_up(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((long *)in_out)[i] += ((long *)in)[i];
}

/* An operator of its own keeps its progress thread out. */
static void it_leaves_with_its_thread_paused(void)
{
    static const long one = 1;
    long sum = 1;
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(add_up, 1, &op);
    open_board();
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(0, win);
    for (long i = 0; rank == 0 && i < ENOUGH; i++)
        check_remote(1, last, place(0), 0, win);
    wait_or_release();
    if (rank == last)
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, op, MPI_COMM_WORLD, &request);
    meet();
    if (rank == last) {
        watch(mine, 1);
    } else {
        put_longs(&one, 1, last, place(0), win);
        MPI_Win_flush(last, win);
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, op, MPI_COMM_WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(sum, size);
    MPI_Win_unlock_all(win);
    close_window();
    MPI_Op_free(&op);
}

/* The barrier would make the MPI library's window, and with it a communicator. */
static void one_rank_is_duplicating_the_world(void)
{
    MPI_Comm comm, copy;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    window_on(comm, sizeof(long), 1, &win);
    MPI_Win_lock_all(0, win);
    for (int i = 0; rank == 0 && i < 40; i++)
        check_remote(1, size - 1, 0, 0, win);
    if (rank != 0)
        MPI_Barrier(comm);
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    if (rank == 0)
        MPI_Barrier(comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    unlock_and_free(&win);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

static void *make_a_window(void *comm)
{
    MPI_Win made;
    if (*(MPI_Comm *)comm != MPI_COMM_NULL) {
        CHECK_EQUAL(MPI_Win_allocate(8, 1, MPI_INFO_NULL, *(MPI_Comm *)comm, &(void *){0}, &made),
                    MPI_SUCCESS);
        MPI_Win_free(&made);
    }
    return NULL;
}

/* The two windows have different first ranks, which give them the same key. */
static void two_threads_make_windows(void)
{
    MPI_Comm comms[2];
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        MPI_Comm_split(MPI_COMM_WORLD, rank == i ? MPI_UNDEFINED : 0, rank, &comms[i]);
    for (int round = 0; round < 5; round++) {
        pthread_create(&thread, NULL, make_a_window, &comms[rank % 2]);
        dawdle();
        make_a_window(&comms[!(rank % 2)]);
        pthread_join(thread, NULL);
        tally.windows += rank < 2;
    }
    for (int i = 0; i < 2; i++)
        if (rank != i)
            MPI_Comm_free(&comms[i]);
}

static void more_windows_than_get_the_host_route(void)
{
    enum { WINDOWS = 140 };
    MPI_Win windows[WINDOWS];
    for (int i = 0; i < WINDOWS; i++) {
        *window_of_longs(1, &windows[i]) = i;
        MPI_Win_lock_all(0, windows[i]);
        settle(windows[i]);
        for (int gets = 0; rank == 0 && gets < 40; gets++)
            check_remote(1, size - 1, 0, i, windows[i]);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int i = 0; i < WINDOWS; i++) {
        check_remote(1, next, 0, i, windows[i]);
        MPI_Win_unlock_all(windows[i]);
        if (i % 2)
            MPI_Win_free(&windows[i]);
    }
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
        MPI_Recv(two, 2, MPI_LONG, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], &status);
        CHECK(status.MPI_SOURCE == 0 && status.MPI_TAG == 7 && status.MPI_ERROR == -5);
        MPI_Recv(two, 1, MPI_LONG, 0, 7, comms[i], &status);
        CHECK_EQUAL(errors, 2 - i);
        CHECK(i == 2 || culprit == comms[i]);
    }
    MPI_Recv(two, 2, MPI_LONG, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    CHECK_EQUAL(status.MPI_SOURCE, MPI_PROC_NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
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

int main(int argc, char **argv)
{
    return RUN_CASES(
        getenv("TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, CASE(in_each_wait),
        CASE(many_pieces_while_it_is_away), CASE(it_leaves_with_its_thread_paused),
        CASE(one_rank_is_duplicating_the_world), CASE(two_threads_make_windows),
        CASE(it_never_waits), CASE(puts_and_gets), CASE(it_leaves_the_host_route),
        CASE(more_windows_than_get_the_host_route), CASE(an_unlock_overtakes_nothing),
        CASE(it_comes_and_goes), CASE(it_leaves_for_good), CASE(an_unlock_needs_no_later_call),
        CASE(a_receive_is_as_it_was), CASE(barriers_match), CASE(memory_that_it_may_not_touch));
}
