/* The ranks of the first node all aim at the last rank, whose node has several ghosts. */
#include "board.h"
#include "extensions.h"

enum { SLOT = 32768 };

static void begin(void)
{
    open_board();
    open_window(size * SLOT + 1, size);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
}

/* An origin that changes ghosts must not overtake what it left with the last one: each read sees
 * the write before it, and counts come in order. */
static void heavy_load(void)
{
    enum { ROUNDS = 60, WRITES = 12 };
    int target = size - 1;
    long *values = longs_of(WRITES * SLOT, 0), seen[WRITES], end = (1 + rank) * SLOT - 1;
    for (int round = 0; rank < size / 2 && round < ROUNDS; round++) {
        for (int i = 0; i < WRITES; i++) {
            long *write = values + i * SLOT;
            write[SLOT - 1] = round * WRITES + i + 1;
            RMA(target, MPI_Accumulate(write, SLOT, MPI_LONG, target, rank * SLOT, SLOT, MPI_LONG,
                                       MPI_REPLACE, win));
            RMA(target, MPI_Fetch_and_op(NULL, &seen[i], MPI_LONG, target, end, MPI_NO_OP, win));
        }
        MPI_Win_flush(target, win);
        CHECK_SERIES(seen, WRITES, round * WRITES + 1);
        values[SLOT - 1] = (round + 1) * WRITES + 1;
        put_counted(values, SLOT, target, rank * SLOT, WRAITH_NO_COUNTER);
        notify(target, rank);
        MPI_Win_flush(target, win);
    }
    for (int round = 1; rank == target && round <= ROUNDS; round++) {
        OK(wraith_counter_wait(win, 0, round));
        CHECK(mine[SLOT - 1] > round * WRITES);
    }
    meet();
    free(values);
}

/* As many requests as the argument says, one at a time in all the job. */
static void light_load(void)
{
    int origins = size / 2;
    for (int turn = rank; rank < origins && turn < numeric_argument(); turn += origins) {
        await_turn(turn);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, size - 1, size * SLOT, win), turn);
        pass_turn();
    }
    meet();
}

static void light(void)
{
    begin();
    light_load();
    unlock_and_free(&win);
}

static void heavy_then_light(void)
{
    begin();
    heavy_load();
    usleep(100000);
    light_load();
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(light), CASE(heavy_then_light));
}
