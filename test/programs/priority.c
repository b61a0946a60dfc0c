/* Urgent traffic overtakes bulk. Two windows share their memory, so an urgent read shows how much
 * of the bulk the ghost had applied when it served the read. No clock is consulted. */
#include "board.h"

/* A chunk is the most that one message accumulates. */
enum { CHUNK = 256 * KIB / sizeof(long), CHUNKS = 192, BULK = CHUNKS * CHUNK };

static MPI_Win bulk, urgent;
static long *mine, *ones;

static MPI_Info priority(const char *value)
{
    static MPI_Info info = MPI_INFO_NULL;
    if (info != MPI_INFO_NULL)
        MPI_Info_free(&info);
    if (value) {
        MPI_Info_create(&info);
        MPI_Info_set(info, "wraith_priority", value);
    }
    return info;
}

static void open_windows(const char *for_bulk, const char *for_urgent)
{
    MPI_Aint bytes = rank == size - 1 ? 2L * BULK * sizeof *mine : 0;
    open_board();
    ones = longs_of(rank == 0 ? BULK : 0, 1);
    MPI_Alloc_mem(bytes + 1, MPI_INFO_NULL, &mine);
    memset(mine, 0, bytes);
    MPI_Win_create(mine, bytes, sizeof *mine, priority(for_bulk), MPI_COMM_WORLD, &bulk);
    MPI_Win_create(mine, bytes, sizeof *mine, priority(for_urgent), MPI_COMM_WORLD, &urgent);
    count_window(MPI_COMM_WORLD);
    count_window(MPI_COMM_WORLD);
}

/* As if we computed or lost our core: each time, the ghost has answered all that we had sent. */
static void pause_between_calls(int times)
{
    for (int flag; times > 0; times--) {
        usleep(40000);
        MPI_Iprobe(0, 0, MPI_COMM_SELF, &flag, MPI_STATUS_IGNORE);
    }
}

/* Both are issued while the ghost is stopped, the bulk first. `long_one` is the length of an
 * urgent accumulate, which the read must follow. */
static void race(int round, int long_one)
{
    int target = size - 1, applied = 0;
    long seen[CHUNKS + 1];
    MPI_Datatype chunk_starts = vector_of(CHUNKS + 1, 1, CHUNK, MPI_LONG);
    stop_ghost_of(target);
    add_longs(ones, BULK, target, 0, bulk);
    add_longs(ones, long_one, target, BULK, urgent);
    RMA(target, MPI_Get_accumulate(NULL, 0, MPI_LONG, seen, CHUNKS + 1, MPI_LONG, target, 0, 1,
                                   chunk_starts, MPI_NO_OP, urgent));
    resume_ghost_of(target);
    pause_between_calls(long_one / CHUNK / 12);
    MPI_Win_flush(target, urgent);
    for (int i = 0; i < CHUNKS; i++)
        applied += seen[i] > round;
    describe("%d of %d chunks came before %d urgent longs", applied, CHUNKS, long_one);
    /* 32 left before anything was urgent, and 2 may go with each 16 urgent ones. */
    CHECK(applied < CHUNKS / 3);
    CHECK_EQUAL(seen[CHUNKS], 1 + round);
    MPI_Win_flush(target, bulk);
    MPI_Type_free(&chunk_starts);
}

static void race_and_close(void)
{
    const int urgent_lengths[] = {1, 4 * CHUNK, BULK / 2};
    MPI_Win_lock_all(0, bulk);
    MPI_Win_lock_all(0, urgent);
    meet();
    for (int round = 0; rank == 0 && round < LENGTH(urgent_lengths); round++)
        race(round, urgent_lengths[round]);
    meet();
    unlock_and_free(&urgent);
    unlock_and_free(&bulk);
    if (rank == size - 1)
        CHECK_ALL(mine, BULK, LENGTH(urgent_lengths));
    priority(NULL);
    MPI_Free_mem(mine);
    free(ones);
}

static void from_creation(void)
{
    open_windows(NULL, "urgent");
    race_and_close();
}

/* The windows change roles, and only at the origin. */
static void by_set_info(void)
{
    open_windows("urgent", "normal");
    MPI_Win_set_info(bulk, priority(rank == 0 ? "normal" : "urgent"));
    MPI_Win_set_info(urgent, priority(rank == 0 ? "urgent" : "normal"));
    race_and_close();
}

int main(int argc, char **argv)
{
    publish_pid();
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(from_creation), CASE(by_set_info));
}
