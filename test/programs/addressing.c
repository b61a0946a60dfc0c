/* Targets at awkward addresses. */
#include "harness.h"

static MPI_Win win;

/* Each rank's base has another offset in its page, and its own unit. */
static void unaligned_bases(void)
{
    enum { ROOM = 8192 };
    char *room = aligned_alloc(4096, ROOM), *base = room + 8 + 16 * rank, expected[ROOM] = {0};
    memset(room, 0, ROOM);
    MPI_Win_create(base, 64, 1 << rank % 3, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    long value = 100 + rank, incoming = 100 + previous;
    MPI_Win_fence(0, win);
    put_longs(&value, 1, next, 0, win);
    add_longs(&value, 1, next, 16 >> next % 3, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    memcpy(expected + (base - room), &incoming, sizeof incoming);
    memcpy(expected + (base - room) + 16, &incoming, sizeof incoming);
    CHECK_BYTES(room, expected, ROOM);

    void *attribute;
    int found;
    MPI_Win_get_attr(win, MPI_WIN_BASE, &attribute, &found);
    CHECK(attribute == base);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &attribute, &found);
    CHECK_EQUAL(*(MPI_Aint *)attribute, 64);
    MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &attribute, &found);
    CHECK_EQUAL(*(int *)attribute, 1 << rank % 3);
    MPI_Win_free(&win);
    free(room);
}

/* Long copies take another path for some distances between their two ends. */
static void every_distance_within_a_page(void)
{
    enum { BYTES = 300 * KIB + 5, SLACK = 4096 };
    window_on(MPI_COMM_WORLD, BYTES + SLACK, 1, &win);
    char *out = aligned_alloc(SLACK, 80 * SLACK), *in = aligned_alloc(SLACK, 80 * SLACK);
    MPI_Win_lock_all(0, win);
    for (int skew = 0; skew < 100; skew += 7) {
        for (int i = 0; i < BYTES; i++)
            out[50 + i] = (char)(i % 251 + skew);
        RMA(next, MPI_Put(out + 50, BYTES, MPI_BYTE, next, skew, BYTES, MPI_BYTE, win));
        MPI_Win_flush(next, win);
        RMA(next, MPI_Get(in + 66, BYTES, MPI_BYTE, next, skew, BYTES, MPI_BYTE, win));
        MPI_Win_flush(next, win);
        CHECK_BYTES(in + 66, out + 50, BYTES);
    }
    unlock_and_free(&win);
    free(out);
    free(in);
}

static void scatter_add_with_repeats(void)
{
    long *base = window_of_longs(4, &win), values[] = {1, 10, 100, 1000};
    MPI_Datatype places;
    MPI_Type_create_indexed_block(4, 1, (int[]){2, 0, 2, 2}, MPI_LONG, &places);
    MPI_Type_commit(&places);
    MPI_Win_fence(0, win);
    RMA(next, MPI_Accumulate(values, 4, MPI_LONG, next, 0, 1, places, MPI_SUM, win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_BYTES(base, ((long[]){10, 0, 1101, 0}), sizeof values);
    MPI_Type_free(&places);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(unaligned_bases), CASE(every_distance_within_a_page),
                     CASE(scatter_add_with_repeats));
}
