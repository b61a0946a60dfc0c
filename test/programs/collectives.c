/* The reduction and the all-to-all that the ghosts carry out. */
#include "board.h"
#include "elements.h"
#include "extensions.h"

/* The window's members, and where they lie in the world. */
static int me, members, lowest, highest;

static void open_world_window(long longs, int counters)
{
    me = rank, members = size, lowest = 0, highest = size - 1;
    open_window(longs, counters);
}

static void allreduce(const void *origin, int count, MPI_Datatype type, MPI_Op op, long index,
                      int counter)
{
    OK(wraith_allreduce_counted(origin, count, type, op, place(me, index), counter, win));
    count_collective(lowest, highest, members);
}

static void alltoall(const void *origin, int count, MPI_Datatype type, long index, int counter)
{
    OK(wraith_alltoall_counted(origin, count, type, place(me, index), counter, win));
    count_collective(lowest, highest, members);
}

/* Of such different sizes that nearly every order of summation rounds differently. */
static double term(int round, int member, int i)
{
    uint64_t state = stamp(round, member) + i;
    return (double)(int64_t)random_next(&state) / (1 << random_below(&state, 20));
}

static double sum_by_the_tree(int round, int i)
{
    double sums[MAX_RANKS] = {0};
    for (int member = 0; member < members; member++)
        sums[member] = term(round, member, i);
    for (int width = 1; width < members; width *= 2)
        for (int left = 0; left + width < members; left += 2 * width)
            sums[left] += sums[left + width];
    return sums[0];
}

/* The result's place differs between members. */
static void start_sum(int round, int count, int counter)
{
    double *terms = allocate(count * sizeof *terms);
    for (int i = 0; i < count; i++)
        terms[i] = term(round, me, i);
    allreduce(terms, count, MPI_DOUBLE, MPI_SUM, me, counter);
    memset(terms, -1, count * sizeof *terms);
    free(terms);
}

static void check_sum(int round, int count)
{
    describe("sum %d, of %d doubles", round, count);
    for (int i = count - 1; i >= 0; i--) {
        double expected = sum_by_the_tree(round, i);
        CHECK_BYTES(&mine[me + i], &expected, sizeof expected);
    }
}

static void start_exchange(int round, int count, int counter)
{
    long *pieces = longs_of((long)members * count, 0);
    fill_series(pieces, (long)members * count, stamp(round, me));
    alltoall(pieces, count, MPI_LONG, me, counter);
    fill_longs(pieces, (long)members * count, -1);
    free(pieces);
}

static void check_exchange(int round, int count)
{
    describe("exchange %d, of %d longs", round, count);
    for (int from = members - 1; from >= 0; from--)
        CHECK_SERIES(mine + me + (long)from * count, count, stamp(round, from) + (long)me * count);
}

/* On both sides of one slice, and many slices. */
static void sums_follow_the_tree(void)
{
    const int counts[] = {0, 1, 100, 1100, 8192, 8193, LONGEST};
    open_world_window(size + LONGEST, 1);
    for (int round = 0; round < LENGTH(counts); round++) {
        start_sum(round, counts[round], 0);
        await_exactly(0, 1 + round);
        check_sum(round, counts[round]);
        CHECK_ALL(mine, me, 0);
        CHECK_EQUAL(mine[me + counts[round]], 0);
    }
    close_window();
}

/* The last length takes several slices. */
static void exchanges_of_every_length(void)
{
    const int counts[] = {0, 1, 7, 1100, 600000 / size};
    open_world_window(size + 600000, 1);
    for (int round = 0; round < LENGTH(counts); round++) {
        start_exchange(round, counts[round], 0);
        await_exactly(0, 1 + round);
        check_exchange(round, counts[round]);
        CHECK_ALL(mine, me, 0);
        CHECK_EQUAL(mine[me + size * counts[round]], 0);
    }
    close_window();
}

/* The ranks call one at a time, so none can have waited for another, and then make no call until
 * all have their results. */
static void any_order_of_arrival_and_no_call(void)
{
    enum { ROUNDS = 12, COUNT = 2000 };
    uint64_t state = 5;
    int order[MAX_RANKS];
    for (int i = 0; i < MAX_RANKS; i++)
        order[i] = i;
    open_board();
    open_world_window(size + size * COUNT, 1);
    for (int round = 0; round < ROUNDS; round++) {
        bool sums = round % 3 != 2;
        int count = round % 2 ? COUNT : 10, last = me + (sums ? count : size * count) - 1;
        for (int i = 1; i < size; i++) {
            int other = random_below(&state, i + 1), moved = order[other];
            order[other] = order[i];
            order[i] = moved;
        }
        mine[last] = 0;
        await_turn(round * size + order[rank]);
        (sums ? start_sum : start_exchange)(round, count, 0);
        pass_turn();
        for (int attempt = 0; !__atomic_load_n(&mine[last], __ATOMIC_ACQUIRE); attempt++)
            relax(attempt);
        meet();
        await_exactly(0, 1 + round);
        (sums ? check_sum : check_exchange)(round, count);
    }
    close_window();
}

/* Rank 0 makes its first 16 calls before any other rank makes one. Results come in call order. */
static void many_rounds_under_way(void)
{
    enum { ROUNDS = 200, AHEAD = 16 };
    long pieces[MAX_RANKS];
    open_board();
    open_world_window(ROUNDS * size, 1);
    if (rank != 0)
        await_turn(AHEAD);
    for (int round = 0; round < ROUNDS; round++) {
        fill_series(pieces, size, round * (rank + 1));
        if (round % 3)
            allreduce(pieces, 1, MPI_LONG, MPI_SUM, round * size, 0);
        else
            alltoall(pieces, 1, MPI_LONG, round * size, 0);
        if (rank == 0)
            pass_turn();
    }
    for (int round = 0; round < ROUNDS; round++) {
        describe("round %d", round);
        OK(wraith_counter_wait(win, 0, 1 + round));
        if (round % 3)
            CHECK_EQUAL(mine[round * size], round * size * (size + 1) / 2);
        for (int from = 0; round % 3 == 0 && from < size; from++)
            CHECK_EQUAL(mine[round * size + from], round * (from + 1) + rank);
    }
    CHECK_EQUAL(counter_value(0), ROUNDS);
    close_window();
}

static void in_place(void)
{
    enum { COUNT = 600000 };
    int each = COUNT / size;
    open_world_window(size + COUNT, 1);
    fill_longs(mine, LONGEST, 1 + rank);
    allreduce(mine, LONGEST, MPI_LONG, MPI_SUM, 0, 0);
    await_exactly(0, 1);
    CHECK_ALL(mine, LONGEST, size * (size + 1) / 2);
    fill_series(mine + me, COUNT, stamp(0, me));
    alltoall(mine + me, each, MPI_LONG, me, 0);
    await_exactly(0, 2);
    check_exchange(0, each);
    close_window();
}

enum { ELEMENTS = 5, WIDEST = 32 };

static struct value operand(const struct element *element, MPI_Op op, int member, int i)
{
    /* A product of more samples would not be exact. */
    if (op == MPI_PROD && member >= 2)
        return (struct value){{1, 0}};
    return sample(element, member * ELEMENTS + i);
}

static void reduce_and_exchange(const struct element *element, MPI_Op op, MPI_Aint extent)
{
    static int calls;
    _Alignas(WIDEST) char data[MAX_RANKS * ELEMENTS * WIDEST] = {0};
    bool exchanges = op == MPI_REPLACE;
    for (int i = 0; i < size * ELEMENTS; i++)
        store(element, data + i * extent, operand(element, op, me, i));
    if (exchanges)
        alltoall(data, ELEMENTS, element->type, 0, 0);
    else
        allreduce(data, ELEMENTS, element->type, op, 0, 0);
    await_exactly(0, ++calls);
    for (int i = 0; i < (exchanges ? size : 1) * ELEMENTS; i++) {
        struct value expected =
            exchanges ? operand(element, op, i / ELEMENTS, me * ELEMENTS + i % ELEMENTS)
                      : operand(element, op, 0, i);
        for (int member = 1; !exchanges && member < size; member++)
            expected = reduce(element, op, expected, operand(element, op, member, i));
        CHECK(holds(element, (char *)mine + i * extent, expected));
    }
}

static void every_type_and_operator(void)
{
    open_world_window(size * ELEMENTS * WIDEST, 1);
    for (const struct element *e = elements; e < elements + LENGTH(elements); e++) {
        MPI_Aint lower, extent;
        if (!host_has(e->type))
            continue;
        MPI_Type_get_extent(e->type, &lower, &extent);
        for (const struct reduction *r = reductions; r < reductions + LENGTH(reductions); r++) {
            describe("%s on %s", r->name, e->name);
            if (e->type != MPI_SHORT_INT && r->groups & e->group && r->op != MPI_NO_OP)
                reduce_and_exchange(e, r->op, extent);
        }
    }
    close_window();
}

/* Two windows are busy at once, and their ranks are shuffled, so that neighbours in the tree lie on
 * different nodes and the nodes hold different numbers of them. */
static void shuffled_subcommunicators(void)
{
    for (int round = 0; round < 4; round++) {
        uint64_t state = round;
        int colours[MAX_RANKS] = {0}, key = 0;
        for (int i = 0; i < size; i++) {
            colours[i] = round > 0 && random_below(&state, 3) == 0;
            int drawn = random_below(&state, 1000);
            key = i == rank ? drawn : key;
        }
        for (lowest = 0; colours[lowest] != colours[rank];)
            lowest++;
        for (highest = size - 1; colours[highest] != colours[rank];)
            highest--;
        MPI_Comm comm;
        MPI_Comm_split(MPI_COMM_WORLD, colours[rank], key, &comm);
        MPI_Comm_rank(comm, &me);
        MPI_Comm_size(comm, &members);
        open_window_on(comm, size + 100 * size, 1);
        start_sum(round, 100, 0);
        await_exactly(0, 1);
        check_sum(round, 100);
        start_exchange(round, 100, 0);
        await_exactly(0, 2);
        check_exchange(round, 100);
        close_window();
        MPI_Comm_free(&comm);
    }
}

/* Collectives on different windows need not be called in the same order. */
static void two_windows_in_either_order(void)
{
    MPI_Win other;
    open_world_window(1, 1);
    long *theirs = window_of_longs(1, &other), one = 1, two = 2;
    OK(wraith_win_set_counters(other, 1));
    for (int turn = rank; turn < rank + 2; turn++) {
        if (turn % 2)
            OK(wraith_allreduce_counted(&two, 1, MPI_LONG, MPI_SUM, 0, 0, other));
        else
            allreduce(&one, 1, MPI_LONG, MPI_SUM, 0, 0);
    }
    count_collective(lowest, highest, members);
    OK(wraith_counter_wait(other, 0, 1));
    await_exactly(0, 1);
    CHECK(*mine == size && *theirs == 2 * size);
    MPI_Win_free(&other);
    close_window();
}

/* Nobody waits for the result, and the next window reuses the memory. */
static void freeing_completes_them(void)
{
    for (int round = 0; round < 5; round++) {
        open_world_window(size + 20000, 1);
        CHECK_ALL(mine, size + 20000, 0);
        start_sum(round, 20000, round % 2 ? 0 : WRAITH_NO_COUNTER);
        start_exchange(round, 100, 0);
        close_window();
    }
}

/* The suite counts the messages between ghosts of these two. */

static void ten_sums(void)
{
    open_world_window(size + 10, 1);
    for (int round = 0; round < 10; round++) {
        start_sum(round, 10, 0);
        await_exactly(0, 1 + round);
        check_sum(round, 10);
    }
    close_window();
}

static void ten_exchanges(void)
{
    open_world_window(size + 3 * size, 1);
    for (int round = 0; round < 10; round++) {
        start_exchange(round, 3, 0);
        await_exactly(0, 1 + round);
        check_exchange(round, 3);
    }
    close_window();
}

/* On Open MPI the ghosts have then been told to join in, by a message of its own tag. */
static void after_partitioned_messages(void)
{
#ifdef HAS_PARTITIONS
    int sent = rank, received = -1, before = (rank + size - 1) % size;
    MPI_Request requests[2];
    MPI_Psend_init(&sent, 1, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &requests[0]);
    MPI_Precv_init(&received, 1, 1, MPI_INT, before, 0, MPI_COMM_WORLD, MPI_INFO_NULL,
                   &requests[1]);
    MPI_Startall(2, requests);
    MPI_Pready(0, requests[0]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    CHECK_EQUAL(received, before);
#endif
    ten_sums();
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(sums_follow_the_tree), CASE(exchanges_of_every_length),
                     CASE(any_order_of_arrival_and_no_call), CASE(many_rounds_under_way),
                     CASE(in_place), CASE(every_type_and_operator), CASE(shuffled_subcommunicators),
                     CASE(two_windows_in_either_order), CASE(freeing_completes_them),
                     CASE(ten_sums), CASE(ten_exchanges), CASE(after_partitioned_messages));
}
