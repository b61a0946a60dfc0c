/* Single transfers of more than 2 GiB, from rank 0 to a window of rank 1. */
#include "harness.h"

enum { BLOCK = 1 << 17, BLOCKS = 2050 };

static const long count = (long)BLOCK * BLOCKS;
static MPI_Win win;

static void check_multiples(const long *values, long factor)
{
    long i = 0;
    while (i < count && values[i] == factor * i)
        i++;
    CHECK_EQUAL(i, count);
}

static void transfer(long *values)
{
    MPI_Datatype block;
    MPI_Type_contiguous(BLOCK, MPI_LONG, &block);
    MPI_Type_commit(&block);
    MPI_Datatype backwards = vector_of(BLOCKS, BLOCK, -BLOCK, MPI_LONG);
    for (long i = 0; i < count; i++)
        values[i] = i;

        /* More bytes than an int can count. */
#if MPI_VERSION >= 4
    MPI_Count bytes = count * sizeof(long);
    RMA(1, MPI_Put_c(values, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, win));
#else
    put_longs(values, count, 1, 0, win);
#endif
    MPI_Win_flush(1, win);
    RMA(1, MPI_Accumulate(values, BLOCKS, block, 1, 0, count, MPI_LONG, MPI_SUM, win));
    MPI_Win_flush(1, win);
    CHECK_EQUAL(fetch_long(0, MPI_NO_OP, 1, count - 1, win), 2 * (count - 1));

    /* One item of a type that spans it all, on both sides. */
    long last = count - BLOCK;
    RMA(1, MPI_Get(values + last, 1, backwards, 1, last, 1, backwards, win));
    MPI_Win_flush(1, win);
    check_multiples(values, 2);
    MPI_Type_free(&backwards);
    MPI_Type_free(&block);
}

static void over_two_gibibytes(void)
{
    long *mine = window_of_longs(rank == 1 ? count : 0, &win);
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        long *values = allocate(count * sizeof *values);
        transfer(values);
        free(values);
    }
    settle(win);
    if (rank == 1)
        check_multiples(mine, 2);
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(over_two_gibibytes));
}
