/* What rank 1 has started must advance while it stays out of MPI, which it does until rank 0's half
 * is complete. So a stall is a hang. The tests let the MPI library move nothing unaided. */
#include "thread_view.h"

enum { LONGS = 1 << 16, BYTES = LONGS * sizeof(long), BUSY = 1 };

static long in[2 * LONGS], out[2 * LONGS], serial;
static long turns;

static void prepare(void)
{
    if (!board)
        open_board();
    serial++;
    fill_longs(in, LENGTH(in), -1);
    fill_longs(out, LENGTH(out), serial);
    meet();
}

/* Rank 0 goes on only when rank 1 has made its last call. */
static void let_busy_rank_go_first(void)
{
    if (rank != BUSY)
        await_turn(turns + 1);
}

/* Rank 1 leaves MPI until rank 0, which has done its part, comes here too. */
static void stay_out(void)
{
    pass_turn();
    await_turn(turns += 2);
}

static void finish(MPI_Request *request)
{
    if (rank == BUSY)
        stay_out();
    wait_all(1, request);
    if (rank != BUSY)
        stay_out();
}

static void exchange(int sender, bool is_synchronous)
{
    MPI_Request request;
    int count = is_synchronous ? 1 : LONGS;
    prepare();
    let_busy_rank_go_first();
    if (rank == sender)
        (is_synchronous ? MPI_Issend : MPI_Isend)(out, count, MPI_LONG, next, 0, MPI_COMM_WORLD,
                                                  &request);
    else
        MPI_Irecv(in, count, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
    finish(&request);
    CHECK_ALL(in, count, rank == sender ? -1 : serial);
}

static void messages(void)
{
    exchange(BUSY, false);
    exchange(!BUSY, false);
    exchange(!BUSY, true);
}

static void after_the_thread_has_gone_to_sleep(void)
{
    exchange(!BUSY, false);
    await_sleep();
    exchange(!BUSY, false);
}

static void matched_receive(void)
{
    MPI_Request request;
    MPI_Message message;
    prepare();
    if (rank == BUSY) {
        MPI_Mprobe(next, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Imrecv(in, LONGS, MPI_LONG, &message, &request);
    } else {
        MPI_Isend(out, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
    }
    finish(&request);
    CHECK_ALL(in, LONGS, rank == BUSY ? serial : -1);
}

static void repeat(MPI_Request *request, bool receives, long factor)
{
    for (int round = 0; round < 2; round++) {
        prepare();
        let_busy_rank_go_first();
        round ? MPI_Start(request) : MPI_Startall(1, request);
        finish(request);
        CHECK_ALL(in, LONGS, receives ? factor * serial : -1);
    }
    MPI_Request_free(request);
}

static void persistent(void)
{
    MPI_Request request;
    for (int sender = 0; sender < 2; sender++) {
        if (rank == sender)
            MPI_Send_init(out, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
        else
            MPI_Recv_init(in, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
        repeat(&request, rank != sender, 1);
    }
    MPI_Allreduce_init(out, in, LONGS, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    repeat(&request, true, 2);
}

static void partitioned(void)
{
    CHECK_EQUAL(size, 2);
#ifdef HAS_PARTITIONS
    enum { PARTS = 4 };
    for (int sender = 0; sender < 2; sender++) {
        MPI_Request request;
        prepare();
        if (rank == sender)
            MPI_Psend_init(out, PARTS, LONGS / PARTS, MPI_LONG, next, 0, MPI_COMM_WORLD,
                           MPI_INFO_NULL, &request);
        else
            MPI_Precv_init(in, PARTS, LONGS / PARTS, MPI_LONG, next, 0, MPI_COMM_WORLD,
                           MPI_INFO_NULL, &request);
        let_busy_rank_go_first();
        MPI_Start(&request);
        for (int part = 0; part < PARTS && rank == sender; part++)
            MPI_Pready(part, request);
        finish(&request);
        MPI_Request_free(&request);
        CHECK_ALL(in, LONGS, rank == sender ? -1 : serial);
    }
#endif
}

static void collectives(void)
{
    MPI_Request request;
    MPI_Comm copy;
    for (int kind = 0; kind < 5; kind++) {
        prepare();
        let_busy_rank_go_first();
        if (kind == 0)
            MPI_Iallreduce(out, in, LONGS, MPI_LONG, MPI_MAX, MPI_COMM_WORLD, &request);
        else if (kind == 1)
            MPI_Ialltoall(out, LONGS, MPI_LONG, in, LONGS, MPI_LONG, MPI_COMM_WORLD, &request);
        else if (kind < 4)
            MPI_Ibcast(rank == kind - 2 ? memcpy(in, out, BYTES) : in, LONGS, MPI_LONG, kind - 2,
                       MPI_COMM_WORLD, &request);
        else
            MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
        finish(&request);
        CHECK_ALL(in, LONGS, kind < 4 ? serial : -1);
    }
    MPI_Comm_free(&copy);
}

/* The parts are interleaved, so that each rank needs the other. */
static void file_collectives(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Datatype stripes = vector_of(LONGS / 64, 64, 128, MPI_LONG);
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    CHECK_EQUAL(MPI_File_open(MPI_COMM_WORLD, "file", mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    prepare();
    for (int reads = 0; reads < 2; reads++) {
        MPI_Offset start = (MPI_Offset)sizeof(long) * 64 * (reads ? next : rank);
        MPI_File_set_view(file, start, MPI_LONG, stripes, "native", MPI_INFO_NULL);
        if (reads)
            MPI_File_iread_all(file, in, LONGS, MPI_LONG, &request);
        else
            MPI_File_iwrite_all(file, out, LONGS, MPI_LONG, &request);
        finish(&request);
        MPI_File_sync(file);
        barrier();
    }
    CHECK_ALL(in, LONGS, serial);
    MPI_File_close(&file);
    MPI_Type_free(&stripes);
}

/* Nothing is left that rank 1 could wait for. */
static void send_and_forget(void (*send)(void))
{
    prepare();
    let_busy_rank_go_first();
    if (rank == BUSY)
        send();
    else
        MPI_Recv(in, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    stay_out();
    CHECK_ALL(in, LONGS, rank == BUSY ? -1 : serial);
    barrier();
}

static void send_buffered(void)
{
    if (*argument == 'b') {
        MPI_Bsend(out, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD);
        return;
    }
    MPI_Request request;
    (*argument == 'i' ? MPI_Ibsend : MPI_Bsend_init)(out, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD,
                                                     &request);
    if (*argument == 'p')
        MPI_Start(&request);
    wait_all(1, &request);
    if (*argument == 'p')
        MPI_Request_free(&request);
}

/* The argument is "blocking", "immediate" or "persistent". */
static void buffered(void)
{
    static char room[2 * BYTES];
    MPI_Buffer_attach(room, sizeof room);
    send_and_forget(send_buffered);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

static void send_and_free(void)
{
    MPI_Request request;
    (*argument == 'i' ? MPI_Isend : MPI_Send_init)(out, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD,
                                                   &request);
    if (*argument == 'p')
        MPI_Start(&request);
    MPI_Request_free(&request);
}

/* The argument is "immediate" or "persistent". */
static void freed(void)
{
    send_and_forget(send_and_free);
}

/* Shows that the others can fail: without the thread, the send stays where it is. */
static void stalls(void)
{
    MPI_Request request;
    int done = 0;
    prepare();
    let_busy_rank_go_first();
    if (rank == BUSY)
        MPI_Irecv(in, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Isend(out, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
    for (int tries = 0; rank != BUSY && tries < 100; tries++, usleep(1000))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done && !progress_thread());
    stay_out();
    wait_all(1, &request);
}

static void *receive_signal(void *unused)
{
    await_signal(next);
    return unused;
}

/* Short puts are held for combining, and long ones wait for credit. With threads, another is
 * blocked in MPI since before they were issued. */
static void own_operations(void)
{
    enum { PUTS = 40, LONG_PUT = 1 << 15 };
    MPI_Win win;
    pthread_t blocked;
    long *mine = window_of_longs((long)PUTS * LONG_PUT, &win);
    bool has_threads = rank == BUSY && chosen_level() == MPI_THREAD_MULTIPLE;
    MPI_Win_lock_all(0, win);
    if (has_threads) {
        pthread_create(&blocked, NULL, receive_signal, NULL);
        dawdle();
    }
    for (int count = 1; count <= LONG_PUT; count *= LONG_PUT) {
        prepare();
        for (long i = 0; i < PUTS; i++) {
            if (rank == BUSY)
                put_longs(out, count, next, i * count, win);
            else
                watch(&mine[(i + 1) * count - 1], serial);
        }
        stay_out();
        MPI_Win_flush_all(win);
    }
    if (rank != BUSY && chosen_level() == MPI_THREAD_MULTIPLE)
        send_signal(next);
    if (has_threads)
        pthread_join(blocked, NULL);
    settle(win);
    CHECK_ALL(mine, (long)PUTS * LONG_PUT, rank == BUSY ? 0 : serial);

    prepare();
    if (rank == BUSY) {
        get_longs(in, LONGS, next, 0, win);
        watch(&in[LONGS - 1], serial - 1);
    }
    unlock_and_free(&win);
    CHECK_ALL(in, LONGS, rank == BUSY ? serial - 1 : -1);
}

static void target_of_a_window(void)
{
    MPI_Win win;
    long *mine = window_of_longs(LONGS + 1, &win);
    prepare();
    let_busy_rank_go_first();
    for (int round = 0; round < 3 && rank != BUSY; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, BUSY, 0, win);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, BUSY, LONGS, win), round);
        add_longs(out, LONGS, BUSY, 0, win);
        MPI_Win_flush(BUSY, win);
        check_remote(LONGS, BUSY, 0, (round + 1) * serial, win);
        MPI_Win_unlock(BUSY, win);
    }
    stay_out();
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    CHECK_ALL(mine, LONGS, rank == BUSY ? 3 * serial : 0);
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
}

/* The first operations wait for the thread's timer, and pay for the rings of the later ones. */
static void after_silences(void)
{
    MPI_Win win;
    window_of_longs(1, &win);
    MPI_Win_lock_all(0, win);
    prepare();
    let_busy_rank_go_first();
    for (int round = 0; round < 30 && rank != BUSY; round++) {
        usleep(5000);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, BUSY, 0, win), round);
    }
    stay_out();
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(chosen_level(), CASE(messages), CASE(after_the_thread_has_gone_to_sleep),
                     CASE(matched_receive), CASE(persistent), CASE(partitioned), CASE(collectives),
                     CASE(file_collectives), CASE(own_operations), CASE(target_of_a_window),
                     CASE(after_silences), CASE(buffered), CASE(freed), CASE(stalls));
}
