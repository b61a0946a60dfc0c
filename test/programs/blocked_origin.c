/* Puts that are held for combining, or wait for credit, arrive while their origin is blocked in
 * MPI. Rank 1 makes its own part of each call only once they all have, so a stall is a hang. */
#include "board.h"

enum { LONGS = 2048, MOST_PUTS = 40, BUFFERED = 1 << 20 };

static MPI_Win win, other;
static MPI_Group peer;
static long *mine;

/* The argument is the length of each put: short ones are held, and long ones queue. */
static void put_and_await(void)
{
    static long ones[LONGS];
    long count = numeric_argument(), puts = count < LONGS ? 8 : MOST_PUTS;
    fill_longs(ones, LONGS, 1);
    settle(win);
    fill_longs(mine, MOST_PUTS * LONGS, 0);
    settle(win);
    for (long i = 0; i < puts; i++) {
        if (rank == 0)
            put_longs(ones, (int)count, 1, i * count, win);
        else
            watch(&mine[(i + 1) * count - 1], 1);
    }
}

static void in_point_to_point(void)
{
    MPI_Message message;
    put_and_await();
    rank ? send_signal(0) : await_signal(1);
    put_and_await();
    if (rank == 0) {
        MPI_Mprobe(1, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    } else {
        send_signal(0);
    }
    put_and_await();
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    wait_all(1, &request);

    static char data[BUFFERED], room[2 * BUFFERED];
    MPI_Buffer_attach(room, sizeof room);
    if (rank == 0)
        MPI_Bsend(data, BUFFERED, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
    put_and_await();
    if (rank == 1)
        MPI_Recv(data, BUFFERED, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

static void in_collectives(void)
{
    MPI_Comm comm;
    put_and_await();
    MPI_Barrier(MPI_COMM_WORLD);
    put_and_await();
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_free(&comm);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    put_and_await();
    MPI_Comm_disconnect(&comm);
}

static void in_files(void)
{
    MPI_File file;
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    put_and_await();
    CHECK_EQUAL(MPI_File_open(MPI_COMM_WORLD, "file", mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    put_and_await();
    MPI_File_set_size(file, 100);
    put_and_await();
    MPI_File_close(&file);
}

static void in_another_window(void)
{
    put_and_await();
    window_of_longs(1, &other);
    put_and_await();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, other);
    for (int poster = 0; poster < 2; poster++) {
        put_and_await();
        rank == poster ? MPI_Win_post(peer, 0, other) : MPI_Win_start(peer, 0, other);
        rank == poster ? MPI_Win_wait(other) : MPI_Win_complete(other);
    }
    for (int locked = 0; locked < 2; locked++) {
        if (rank == 1)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, locked, 0, other);
        put_and_await();
        if (rank == 0)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, locked, 0, other);
        MPI_Win_unlock(locked, other);
        barrier();
    }
    put_and_await();
    MPI_Win_free(&other);
}

static void every_kind_of_call(void)
{
    mine = window_of_longs(MOST_PUTS * LONGS, &win);
    peer = group_of(1, &next);
    MPI_Win_lock_all(0, win);
    void (*const kinds[])(void) = {in_point_to_point, in_collectives, in_files, in_another_window};
    for (int i = 0; i < LENGTH(kinds); i++) {
        dprintf(STDOUT_FILENO, "rank %d is at kind %d\n", rank, i);
        kinds[i]();
    }
    settle(win);
    CHECK_ALL(mine, numeric_argument(), rank);
    unlock_and_free(&win);
    MPI_Group_free(&peer);
}

static MPI_Comm ring;

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void add_after_local_calls(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)count, (void)type;
    int member;
    MPI_Comm_rank(ring, &member);
    MPI_Cart_map(ring, 1, &size, &(int){1}, &member);
    *(long *)inout += *(long *)in;
}

/* The operator runs inside rank 0's flush, with transfers pending, since the ghost is stopped until
 * the reduction is over. */
static void an_operator_calls_mpi(void)
{
    static long ones[LONGS];
    long one = 1, sum = 0;
    MPI_Op op;
    MPI_Request request;
    open_board();
    mine = window_of_longs(MOST_PUTS * LONGS, &win);
    MPI_Comm_dup(MPI_COMM_WORLD, &ring);
    MPI_Op_create(add_after_local_calls, true, &op);
    MPI_Win_lock_all(0, win);
    meet();
    if (rank == 0) {
        stop_ghost_of(1);
        MPI_Iallreduce(&one, &sum, 1, MPI_LONG, op, ring, &request);
        for (long i = 0; i < MOST_PUTS; i++)
            put_longs(ones, LONGS, 1, i * LONGS, win);
        pass_turn();
        MPI_Win_flush(1, win);
    } else {
        await_turn(1);
        MPI_Iallreduce(&one, &sum, 1, MPI_LONG, op, ring, &request);
    }
    wait_all(1, &request);
    if (rank == 1) {
        dawdle();
        resume_ghost_of(1);
    }
    CHECK_EQUAL(sum, 2);
    unlock_and_free(&win);
    MPI_Op_free(&op);
    MPI_Comm_free(&ring);
}

int main(int argc, char **argv)
{
    publish_pid();
    int level = getenv("TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    return RUN_CASES(level, CASE(every_kind_of_call), CASE(an_operator_calls_mpi));
}
