/* Atomicity and ordering. All ranks aim at the same words of rank 0, which its own node reaches
 * directly and the others through a ghost. */
#include "harness.h"

#include <complex.h>

enum { STRIPE = 32 * KIB, TARGET = 0 };

static MPI_Win win;

/* Repeats `step` until every rank has done `rounds`, so that the quick direct route stays busy for
 * as long as the ghost route is. Returns the number of steps in the whole job. */
static long contend(void (*step)(long round), int rounds)
{
    MPI_Win control;
    window_of_longs(2, &control);
    MPI_Win_lock_all(0, control);
    long round = 0;
    while (round < rounds)
        step(round++);
    fetch_long(1, MPI_SUM, TARGET, 0, control);
    while (fetch_long(0, MPI_NO_OP, TARGET, 0, control) < size) {
        step(round++);
        if (round % 16 == 0)
            usleep(20);
    }
    fetch_long(round, MPI_SUM, TARGET, 1, control);
    settle(control);
    long total = fetch_long(0, MPI_NO_OP, TARGET, 1, control);
    unlock_and_free(&control);
    settle(win);
    return total;
}

static void *open_window(MPI_Aint bytes, int unit)
{
    void *mine = window_on(MPI_COMM_WORLD, bytes, unit, &win);
    MPI_Win_lock_all(0, win);
    return mine;
}

static long swap_if(long expected, long value, MPI_Aint at)
{
    long old;
    RMA(TARGET, MPI_Compare_and_swap(&value, &expected, &old, MPI_LONG, TARGET, at, win));
    MPI_Win_flush(TARGET, win);
    return old;
}

static long last_ticket = -1, ticket_sum;

static void draw_ticket(long round)
{
    (void)round;
    long ticket = fetch_long(1, MPI_SUM, TARGET, 0, win);
    CHECK(ticket > last_ticket);
    ticket_sum += last_ticket = ticket;
}

static void tickets_are_unique(void)
{
    open_window(2 * sizeof(long), sizeof(long));
    long tickets = contend(draw_ticket, 1000);
    fetch_long(ticket_sum, MPI_SUM, TARGET, 1, win);
    settle(win);
    check_remote(1, TARGET, 0, tickets, win);
    check_remote(1, TARGET, 1, tickets * (tickets - 1) / 2, win);
    unlock_and_free(&win);
}

static void count_under_a_mutex(long round)
{
    (void)round;
    long value;
    for (int tries = 0; swap_if(0, 1 + rank, 0) != 0; tries++)
        relax(tries);
    get_longs(&value, 1, TARGET, 1, win);
    MPI_Win_flush(TARGET, win);
    value++;
    put_longs(&value, 1, TARGET, 1, win);
    MPI_Win_flush(TARGET, win);
    CHECK_EQUAL(swap_if(1 + rank, 0, 0), 1 + rank);
}

static void mutex_from_compare_and_swap(void)
{
    open_window(2 * sizeof(long), sizeof(long));
    check_remote(1, TARGET, 1, contend(count_under_a_mutex, 100), win);
    unlock_and_free(&win);
}

/* Three stripes and a bit, wherever the window starts. */
enum { SPAN = 3 * STRIPE / sizeof(long) + 10, WORDS = 5 };

static long *ones, *fetched, swaps[WORDS];
static MPI_Datatype alternate;

static MPI_Aint word_at(int word)
{
    return (MPI_Aint)word * (SPAN - 1) / (WORDS - 1);
}

/* Adds 1 to every word, in one of several ways, and then perhaps 1 more to a few. */
static void add_in_many_ways(long round)
{
    int split = 1 + (round * 997 + rank) % (SPAN - 1), word = round % WORDS;
    if (round % 3 == 0) {
        add_longs(ones, SPAN - split, TARGET, split, win);
        add_longs(ones, split, TARGET, 0, win);
    } else if (round % 3 == 1) {
        for (int at = 0; at < 2; at++)
            RMA(TARGET,
                MPI_Accumulate(ones, SPAN / 2, MPI_LONG, TARGET, at, 1, alternate, MPI_SUM, win));
    } else {
        RMA(TARGET, MPI_Get_accumulate(ones, SPAN, MPI_LONG, fetched, SPAN, MPI_LONG, TARGET, 0,
                                       SPAN, MPI_LONG, MPI_SUM, win));
    }
    long old = fetch_long(1, MPI_SUM, TARGET, word_at(word), win) + 1;
    swaps[word] += 1 + (swap_if(old, old + 1, word_at(word)) == old);
}

/* A word is atomic however it is reached: in bulk, by a stride, or alone. */
static void bulk_and_single_updates_mix(void)
{
    long *mine = open_window(SPAN * sizeof(long), sizeof(long));
    ones = longs_of(SPAN, 1);
    fetched = longs_of(SPAN, 0);
    alternate = vector_of(SPAN / 2, 1, 2, MPI_LONG);
    long steps = contend(add_in_many_ways, 150);
    for (int word = 0; word < WORDS; word++)
        fetch_long(-swaps[word], MPI_SUM, TARGET, word_at(word), win);
    settle(win);
    CHECK_ALL(mine, SPAN, rank == TARGET ? steps : 0);
    MPI_Type_free(&alternate);
    unlock_and_free(&win);
    free(ones);
    free(fetched);
}

/* At this offset an element lies across each boundary between stripes. */
enum { PAIRS = 2 * STRIPE / sizeof(double complex) + 1, OFFSET = sizeof(double) };

static void replace_and_read_pairs(long round)
{
    static double complex written[PAIRS], read[PAIRS];
    for (int i = 0; i < PAIRS; i++)
        written[i] = (double)(round * size + rank) * (1 - I);
    RMA(TARGET, MPI_Accumulate(written, PAIRS, MPI_C_DOUBLE_COMPLEX, TARGET, OFFSET, PAIRS,
                               MPI_C_DOUBLE_COMPLEX, MPI_REPLACE, win));
    RMA(TARGET, MPI_Get_accumulate(NULL, 0, MPI_C_DOUBLE_COMPLEX, read, PAIRS, MPI_C_DOUBLE_COMPLEX,
                                   TARGET, OFFSET, PAIRS, MPI_C_DOUBLE_COMPLEX, MPI_NO_OP, win));
    MPI_Win_flush(TARGET, win);
    int torn = 0;
    for (int i = 0; i < PAIRS; i++)
        torn += creal(read[i]) != -cimag(read[i]);
    CHECK_EQUAL(torn, 0);
}

static void wide_elements_never_tear(void)
{
    open_window(OFFSET + PAIRS * sizeof(double complex), 1);
    contend(replace_and_read_pairs, 500);
    unlock_and_free(&win);
}

/* One word lies across a page, and one across a stripe if the window starts on one. */
static const MPI_Aint crooked[] = {4 * KIB - 3, STRIPE - 3};

static void add_to_crooked_words(long round)
{
    (void)round;
    for (int i = 0; i < LENGTH(crooked); i++)
        fetch_long(0x0101010101, MPI_SUM, TARGET, crooked[i], win);
}

static void unaligned_words(void)
{
    open_window(2 * STRIPE, 1);
    long steps = contend(add_to_crooked_words, 500);
    for (int i = 0; i < LENGTH(crooked); i++)
        check_remote(1, TARGET, crooked[i], steps * 0x0101010101, win);
    unlock_and_free(&win);
}

static void add_to_own_byte(long round)
{
    uint8_t one = 1, old;
    RMA(TARGET, MPI_Fetch_and_op(&one, &old, MPI_UINT8_T, TARGET, rank, MPI_SUM, win));
    MPI_Win_flush(TARGET, win);
    CHECK_EQUAL(old, round % 256);
}

static void neighbouring_bytes_are_independent(void)
{
    open_window(MAX_RANKS, 1);
    contend(add_to_own_byte, 600);
    unlock_and_free(&win);
}

/* With no flush between them, a small operation must not overtake a large one, nor the reverse. */
static void check_order(int count, MPI_Datatype type, MPI_Aint last)
{
    long *tens = longs_of(count, 10), *before = longs_of(count, -1), *after = longs_of(count, -1);
    long values[] = {20, 30}, seen[] = {-1, -1, -1};
    RMA(next, MPI_Fetch_and_op(&values[0], &seen[0], MPI_LONG, next, last, MPI_REPLACE, win));
    RMA(next, MPI_Get_accumulate(NULL, 0, MPI_LONG, before, count, MPI_LONG, next, 0, 1, type,
                                 MPI_NO_OP, win));
    RMA(next, MPI_Accumulate(tens, count, MPI_LONG, next, 0, 1, type, MPI_REPLACE, win));
    RMA(next, MPI_Fetch_and_op(NULL, &seen[1], MPI_LONG, next, last, MPI_NO_OP, win));
    RMA(next, MPI_Get_accumulate(tens, count, MPI_LONG, after, count, MPI_LONG, next, 0, 1, type,
                                 MPI_SUM, win));
    RMA(next, MPI_Compare_and_swap(&values[1], &values[0], &seen[2], MPI_LONG, next, last, win));
    MPI_Win_flush(next, win);
    CHECK_EQUAL(seen[0], 0);
    CHECK_ALL(before, count - 1, 0);
    CHECK_EQUAL(before[count - 1], 20);
    CHECK_EQUAL(seen[1], 10);
    CHECK_ALL(after, count, 10);
    CHECK_EQUAL(seen[2], 20);
    check_remote(1, next, last, 30, win);
    free(tens);
    free(before);
    free(after);
}

static void one_origin_keeps_its_order(void)
{
    const int counts[] = {1, 1000, 1100, 40000, 400000};
    long *mine = open_window(2 * 400000 * sizeof(long), sizeof(long));
    for (int i = 0; i < LENGTH(counts); i++)
        for (int stride = 1; stride <= 2; stride++) {
            int count = counts[i];
            describe("%d longs, stride %d", count, stride);
            MPI_Datatype type = vector_of(count, 1, stride, MPI_LONG);
            fill_longs(mine, stride * count, 0);
            settle(win);
            check_order(count, type, (count - 1) * stride);
            settle(win);
            MPI_Type_free(&type);
        }
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(tickets_are_unique), CASE(mutex_from_compare_and_swap),
                     CASE(bulk_and_single_updates_mix), CASE(wide_elements_never_tear),
                     CASE(unaligned_words), CASE(neighbouring_bytes_are_independent),
                     CASE(one_origin_keeps_its_order));
}
