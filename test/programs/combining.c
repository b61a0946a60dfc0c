/* Bursts of short operations, which share messages, mean the same as if each went alone. */
#include "board.h"
#include "calls.h"
#include "extensions.h"

enum { BURST = 100 };

/* The suite counts the messages. */
static void ten_thousand_of_each_call(void)
{
    enum { MANY = 10000 };
    long *values = longs_of(MANY, 0), *results = longs_of(MANY, 0), *held = longs_of(MANY, 0);
    open_window(MANY, 0);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (enum call call = 0; rank == 0 && call < RPUT; call++) {
        describe("%s", calls[call].name);
        fill_series(values, MANY, stamp(call, 0));
        for (int i = 0; i < MANY; i++) {
            struct arguments arguments = on_longs(&values[i], &results[i], 1, size - 1, i, win);
            arguments.comparand = &held[i];
            launch(call, &arguments);
        }
        MPI_Win_flush(size - 1, win);
        if (calls[call].fetches)
            CHECK_BYTES(results, held, MANY * sizeof *held);
        if (call != GET)
            memcpy(held, values, MANY * sizeof *held);
    }
    settle(win);
    if (rank == size - 1)
        CHECK_SERIES(mine, MANY, stamp(COMPARE_AND_SWAP, 0));
    unlock_and_free(&win);
    free(values);
    free(results);
    free(held);
}

/* Each long accumulate doubles a word that the bursts around it add to. */
static void order_with_longer_accumulates(void)
{
    const int counts[] = {64, 65, 1000, 1100, LONGEST};
    long *twos = longs_of(LONGEST, 2), one = 1, expected = 0, seen[2 * LENGTH(counts)];
    MPI_Datatype strided = vector_of(2, 1, -2, MPI_LONG);
    open_window(LONGEST, 0);
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < LENGTH(seen); round++) {
        int count = counts[round / 2];
        for (int i = 0; i < BURST; i++)
            add_longs(&one, 1, next, LONGEST - 1, win);
        if (round % 2)
            RMA(next,
                MPI_Accumulate(twos, 2, MPI_LONG, next, LONGEST - 1, 1, strided, MPI_PROD, win));
        else
            RMA(next, MPI_Accumulate(twos, count, MPI_LONG, next, LONGEST - count, count, MPI_LONG,
                                     MPI_PROD, win));
        RMA(next, MPI_Fetch_and_op(&one, &seen[round], MPI_LONG, next, LONGEST - 1, MPI_SUM, win));
    }
    MPI_Win_unlock_all(win);
    for (int round = 0; round < LENGTH(seen); round++, expected++)
        CHECK_EQUAL(seen[round], expected = 2 * (expected + BURST));
    close_window();
    MPI_Type_free(&strided);
    free(twos);
}

/* A request that is complete gives its buffers back, whatever became of its neighbours. */
static void burst_of_sums(void)
{
    const long one = 1;
    for (int i = 0; i < BURST; i++)
        add_longs(&one, 1, size - 1, 0, win);
}

static int class_of_sum(const long *value, MPI_Aint at)
{
    return error_class(MPI_Accumulate(value, 1, MPI_LONG, size - 1, at, 1, MPI_LONG, MPI_SUM, win));
}

/* Each follows a run of sums, and differs from them in one respect. */
static void a_burst_is_no_licence(void)
{
    const long twos[] = {2, 2};
    open_window(2, 0);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, size - 1, 0, win);
        burst_of_sums();
        CHECK_EQUAL(class_of_sum(twos, 2), MPI_ERR_RMA_RANGE);
        CHECK_EQUAL(class_of_sum(twos, -1), MPI_ERR_DISP);
        CHECK_EQUAL(class_of_sum(twos, INT64_C(1) << 61), MPI_ERR_RMA_RANGE);
        CHECK_EQUAL(class_of_sum(NULL, 0), MPI_ERR_BUFFER);
        RMA(size - 1, MPI_Accumulate(twos, 1, MPI_LONG, size - 1, 0, 1, MPI_LONG, MPI_PROD, win));
        burst_of_sums();
        add_longs(twos, 2, size - 1, 0, win);
        burst_of_sums();
        MPI_Win_unlock(size - 1, win);
        CHECK_EQUAL(class_of_sum(twos, 0), MPI_ERR_RMA_SYNC);
    }
    barrier();
    if (rank == size - 1) {
        CHECK_EQUAL(mine[0], 4 * BURST + 2);
        CHECK_EQUAL(mine[1], 2);
    }
    MPI_Win_free(&win);
}

static void requests_in_a_burst(void)
{
    long values[BURST], results[BURST];
    MPI_Request requests[BURST];
    open_window(BURST, 0);
    MPI_Win_lock_all(0, win);
    for (enum call call = RPUT, written = RPUT; call < CALLS; call++) {
        describe("%s", calls[call].name);
        fill_series(values, BURST, stamp(call, 0));
        for (int i = 0; i < BURST; i++) {
            struct arguments arguments = on_longs(&values[i], &results[i], 1, next, i, win);
            requests[i] = launch(call, &arguments);
        }
        for (int i = BURST - 1; i >= 0; i--) {
            for (int attempt = 0, done = 0; !done; relax(attempt++))
                MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
            values[i] = -1;
            if (calls[call].fetches)
                CHECK_EQUAL(results[i], stamp(written, 0) + i);
        }
        written = call == RGET ? written : call;
        settle(win);
        CHECK_SERIES(mine, BURST, stamp(written, 0));
        barrier();
    }
    unlock_and_free(&win);
}

/* Every length in bytes up to past the limit, so that neither the data nor the answers are aligned,
 * for two windows and every target in turn. */
static void lengths_windows_and_targets_mix(void)
{
    enum { LENGTHS = 520, SLOT = LENGTHS * LENGTHS / 2 };
    MPI_Win wins[2];
    char *sent = allocate(SLOT), *fetched = allocate(2 * size * SLOT);
    fill_random(sent, SLOT, rank);
    for (int w = 0; w < 2; w++) {
        window_on(MPI_COMM_WORLD, size * SLOT, 1, &wins[w]);
        MPI_Win_lock_all(0, wins[w]);
    }
    int at = 0;
    for (enum call call = PUT; call <= GET; call++) {
        at = 0;
        for (int bytes = 1; bytes < LENGTHS; at += bytes++)
            for (int i = 0; i < 2 * size; i++)
                launch(call,
                       &(struct arguments){sent + at, NULL, fetched + i * SLOT + at,
                                           .local = {bytes, MPI_BYTE}, .remote = {bytes, MPI_BYTE},
                                           i / 2, rank * SLOT + at, MPI_OP_NULL, wins[i % 2]});
        for (int i = 2 * size - 1; i >= 0; i--) {
            MPI_Win_flush(i / 2, wins[i % 2]);
            if (call == GET)
                CHECK_BYTES(fetched + i * SLOT, sent, at);
        }
    }
    unlock_and_free(&wins[0]);
    unlock_and_free(&wins[1]);
    free(sent);
    free(fetched);
}

/* Needs TEST_FLAVOUR=dynamic, and the last two ranks on another node than rank 0. One wrong
 * operation spoils neither the others of its message nor the flush of another target. */
static void one_refusal_in_a_burst(void)
{
    enum { WRONG = BURST / 2, UNMAPPED = 64 };
    long one = 1, results[2][BURST];
    open_window(BURST, 0);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(0, win);
    for (int round = 0; rank == 0 && round < 4; round++) {
        int fetches = round / 2, spoilt = size - 1 - round % 2, sound = size - 2 + round % 2;
        describe("round %d", round);
        memset(results, -1, sizeof results);
        for (int i = 0; i < 2 * BURST; i++) {
            int target = i % 2 ? spoilt : sound;
            MPI_Aint at = i == 2 * WRONG + 1 ? UNMAPPED : place(target, i / 2);
            if (fetches)
                RMA(target, MPI_Fetch_and_op(&one, &results[i % 2][i / 2], MPI_LONG, target, at,
                                             MPI_SUM, win));
            else
                add_longs(&one, 1, target, at, win);
        }
        OK(MPI_Win_flush(sound, win));
        CHECK_EQUAL(error_class(MPI_Win_flush(spoilt, win)), MPI_ERR_RMA_RANGE);
        OK(MPI_Win_flush_all(win));
        CHECK_EQUAL(results[1][WRONG], -1);
        for (int i = 0; fetches && i < 2; i++) {
            CHECK_ALL(results[i], WRONG, round);
            CHECK_ALL(results[i] + WRONG + 1, BURST - WRONG - 1, round);
        }
    }
    settle(win);
    for (int i = 0; rank >= size - 2 && i < BURST; i++)
        CHECK_EQUAL(mine[i], i == WRONG ? 2 : 4);
    MPI_Win_unlock_all(win);
    close_window();
}

enum nudge {
    NONE,
    FLUSH_LOCAL,
    FLUSH_OF_SELF,
    FLUSH_OF_ANOTHER_WINDOW,
    SYNC,
    PROBE,
    SEND,
    WAIT,
    TEST,
    COUNTER_TEST,
    COUNTED_WRITE,
    NUDGES
};

static void give(enum nudge nudge, MPI_Win other, MPI_Request *request)
{
    int flag;
    if (nudge == FLUSH_LOCAL)
        MPI_Win_flush_local_all(win);
    else if (nudge == FLUSH_OF_SELF)
        MPI_Win_flush(rank, win);
    else if (nudge == FLUSH_OF_ANOTHER_WINDOW)
        MPI_Win_flush_all(other);
    else if (nudge == SYNC)
        MPI_Win_sync(win);
    else if (nudge == PROBE)
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    else if (nudge == SEND)
        send_signal(MPI_PROC_NULL);
    else if (nudge == WAIT)
        MPI_Wait(request, MPI_STATUS_IGNORE);
    else if (nudge == TEST)
        MPI_Test(request, &flag, MPI_STATUS_IGNORE);
    else if (nudge == COUNTER_TEST)
        OK(wraith_counter_test(win, 0, 1, &flag));
    else if (nudge == COUNTED_WRITE)
        notify(size - 1, 0);
}

/* Programs poll for a reply without flushing what asked for it. Here one call must do, and none at
 * all for the first four operations. */
static void held_operations_leave(void)
{
    long one = 1, total = 0;
    MPI_Win other;
    open_board();
    open_window(1, 1);
    window_of_longs(1, &other);
    MPI_Win_lock_all(0, win);
    MPI_Win_lock_all(0, other);
    for (enum nudge nudge = NONE; nudge < NUDGES; nudge++) {
        MPI_Request request;
        int count = nudge == NONE ? 4 : BURST;
        MPI_Ibarrier(MPI_COMM_SELF, &request);
        for (int i = 0; rank == 0 && i < count; i++)
            add_longs(&one, 1, size - 1, 0, win);
        give(rank == 0 ? nudge : NONE, other, &request);
        total += count;
        describe("nudge %d", nudge);
        for (int waited = 0; rank == size - 1 && *(volatile long *)mine < total; waited++) {
            CHECK(waited < 10000);
            usleep(1000);
        }
        meet();
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_flush_all(win);
    }
    unlock_and_free(&other);
    unlock_and_free(&win);
}

/* Each flush frees the buffer, and no later call sends the last writes. */
static void a_stream_of_local_flushes(void)
{
    enum { WRITES = 20000 };
    open_board();
    open_window(1, 1);
    MPI_Win_lock_all(0, win);
    for (long i = 1, value; rank == 0 && i <= WRITES; i++) {
        value = i;
        add_longs(&value, 1, size - 1, 0, win);
        MPI_Win_flush_local(size - 1, win);
    }
    if (rank == size - 1)
        watch(mine, WRITES * (WRITES + 1L) / 2);
    meet();
    CHECK_EQUAL(*mine, rank == size - 1 ? WRITES * (WRITES + 1L) / 2 : 0);
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(ten_thousand_of_each_call),
                     CASE(order_with_longer_accumulates), CASE(a_burst_is_no_licence),
                     CASE(requests_in_a_burst), CASE(lengths_windows_and_targets_mix),
                     CASE(one_refusal_in_a_burst), CASE(held_operations_leave),
                     CASE(a_stream_of_local_flushes));
}
