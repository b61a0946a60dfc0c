/* Several nonblocking collectives on one file, which the ranks advance at different times. */
#include "thread_view.h"

enum { BLOCK = 64, BLOCKS = 32, LONGS = BLOCK * BLOCKS, CALLS = 24, BUSY = 1 };

static long data[CALLS][LONGS];
static MPI_File file;

static long value_of(int call, int owner)
{
    return 100L * call + owner;
}

/* The ranks' blocks alternate in the file. */
static void view_blocks_of(int owner)
{
    MPI_Datatype block, spaced;
    MPI_Type_contiguous(BLOCK, MPI_LONG, &block);
    MPI_Type_create_resized(block, 0, (MPI_Aint)sizeof(long) * BLOCK * size, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, (MPI_Offset)sizeof(long) * BLOCK * owner, MPI_LONG, spaced, "native",
                      MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    MPI_Type_free(&block);
}

static void open_file(int mode)
{
    if (!board)
        open_board();
    CHECK_EQUAL(MPI_File_open(MPI_COMM_WORLD, "file", mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
    view_blocks_of(rank);
}

static void check_position(int calls)
{
    MPI_Offset position;
    MPI_File_get_position(file, &position);
    CHECK_EQUAL(position, (long)calls * LONGS);
}

/* Rank 1 leaves its thread time between the calls, and then stays out of MPI. Rank 0 waits for its
 * requests from the last to the first. */
static void many_at_once(void)
{
    MPI_Request requests[CALLS];
    MPI_Status status;
    open_file(MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
    for (int reads = 0; reads < 2; reads++) {
        for (int call = 0; call < CALLS; call++) {
            MPI_Datatype type = vector_of(1, LONGS, LONGS, MPI_LONG);
            fill_longs(data[call], LONGS, reads ? -1 : value_of(call, rank));
            if (reads)
                MPI_File_iread_all(file, data[call], 1, type, &requests[call]);
            else
                MPI_File_iwrite_all(file, data[call], 1, type, &requests[call]);
            MPI_Type_free(&type);
            if (reads && call > 2)
                check_position(call + 1);
            if (rank == BUSY && call % 8 == 0)
                dawdle();
        }
        if (rank == BUSY && progress_thread())
            meet();
        for (int call = CALLS - 1, count; call >= 0; call--) {
            MPI_Wait(&requests[call], &status);
            MPI_Get_count(&status, MPI_LONG, &count);
            CHECK_EQUAL(count, LONGS);
            CHECK_ALL(data[call], LONGS, value_of(call, reads ? next : rank));
        }
        if (rank != BUSY && progress_thread())
            meet();
        check_position(CALLS);
        MPI_File_sync(file);
        barrier();
        view_blocks_of(next);
    }
    MPI_File_close(&file);
}

static void a_blocking_one_follows(void)
{
    MPI_Request request;
    open_file(MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
    for (int call = 0; call < 2; call++)
        fill_longs(data[call], LONGS, value_of(call, rank));
    MPI_File_iwrite_all(file, data[0], LONGS, MPI_LONG, &request);
    if (rank == BUSY)
        dawdle();
    MPI_File_write_all(file, data[1], LONGS, MPI_LONG, MPI_STATUS_IGNORE);
    wait_all(1, &request);
    MPI_File_sync(file);
    barrier();
    view_blocks_of(next);
    MPI_File_read_all(file, data[0], 2 * LONGS, MPI_LONG, MPI_STATUS_IGNORE);
    CHECK_ALL(data[0], LONGS, value_of(0, next));
    CHECK_ALL(data[1], LONGS, value_of(1, next));
    MPI_File_close(&file);
}

/* Each rank has a stretch of its own, for which ROMIO takes another way. Rank 1's thread takes the
 * steps between a seek and the write that it is for. */
static void the_pointer_is_used_meanwhile(void)
{
    enum { PARTS = 4 };
    MPI_Request requests[3];
    open_file(MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
    MPI_File_set_view(file, (MPI_Offset)sizeof *data * PARTS * rank, MPI_LONG, MPI_LONG, "native",
                      MPI_INFO_NULL);
    for (int part = 0; part < PARTS; part++)
        fill_longs(data[part], LONGS, value_of(part, rank));
    if (rank != BUSY)
        meet();
    MPI_File_iwrite_all(file, data[0], LONGS, MPI_LONG, &requests[0]);
    MPI_File_iwrite_all(file, data[1], LONGS, MPI_LONG, &requests[1]);
    MPI_File_seek(file, LONGS, MPI_SEEK_CUR);
    MPI_File_iwrite_all(file, data[3], LONGS, MPI_LONG, &requests[2]);
    MPI_File_seek(file, 2L * LONGS, MPI_SEEK_SET);
    if (rank == BUSY) {
        meet();
        dawdle();
    }
    MPI_File_write(file, data[2], LONGS, MPI_LONG, MPI_STATUS_IGNORE);
    wait_all(3, requests);
    check_position(3);
    MPI_File_read_at(file, 0, data[PARTS], PARTS * LONGS, MPI_LONG, MPI_STATUS_IGNORE);
    for (int part = 0; part < PARTS; part++)
        CHECK_ALL(data[PARTS + part], LONGS, value_of(part, rank));
    MPI_File_close(&file);
}

static pthread_t main_thread;
static int errors;

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    CHECK(pthread_equal(pthread_self(), main_thread));
    errors++;
}

/* The first is refused at its call. The last must wait its turn, and its request has the error. */
static void refused_calls(void)
{
    MPI_Request first, late;
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    open_file(MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE);
    CHECK_EQUAL(error_class(MPI_File_iread_all(file, data[1], LONGS, MPI_LONG, &late)),
                MPI_ERR_ACCESS);
    check_position(0);
    for (int turn = 0; turn < 2; turn++) {
        if (rank == turn) {
            MPI_File_iwrite_all(file, data[0], LONGS, MPI_LONG, &first);
            int error = MPI_File_iread_at_all(file, 0, data[1], LONGS, MPI_LONG, &late);
            if (turn == 0)
                CHECK_EQUAL(error, MPI_SUCCESS);
            late = error ? MPI_REQUEST_NULL : late;
        }
        meet();
    }
    dawdle();
    wait_all(1, &first);
    CHECK_EQUAL(errors, 0);
    int expected = late != MPI_REQUEST_NULL;
    MPI_Wait(&late, MPI_STATUS_IGNORE);
    CHECK_EQUAL(errors, expected);
    MPI_File_close(&file);
    MPI_Errhandler_free(&handler);
}

static void *listen_for_signal(void *unused)
{
    await_signal(next);
    return unused;
}

static void beside_a_blocked_thread(void)
{
    pthread_t listener;
    pthread_create(&listener, NULL, listen_for_signal, NULL);
    many_at_once();
    send_signal(next);
    pthread_join(listener, NULL);
}

int main(int argc, char **argv)
{
    main_thread = pthread_self();
    return RUN_CASES(chosen_level(), CASE(many_at_once), CASE(a_blocking_one_follows),
                     CASE(the_pointer_is_used_meanwhile), CASE(refused_calls),
                     CASE(beside_a_blocked_thread));
}
