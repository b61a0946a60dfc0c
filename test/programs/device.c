/* Buffers and windows on a GPU, which only the MPI library can touch. */
#include "calls.h"
#include "extensions.h"
#include "mock_gpu.h"

/* The window is in host memory, and is served. Every other long of a buffer is in use. */
static void every_call_with_buffers_on_the_gpu(void)
{
    enum { LONGS = 70000, BEFORE = 3, OFFERED = 4, UNFETCHED = 5 };
    long *origin = gpu_longs_of(2 * LONGS, OFFERED), *result = gpu_longs_of(2 * LONGS, 0);
    long *comparand = gpu_longs_of(1, BEFORE), *seen = shadow(result);
    open_window(LONGS, 0);
    for (int round = 0; round < 2 * CALLS; round++) {
        enum call call = round / 2;
        int count = round % 2 && !calls[call].single ? LONGS : 1;
        struct arguments arguments = on_longs(origin, result, count, next, place(next, 0), win);
        arguments.local = (struct items){1, vector_of(count, 1, 2, MPI_LONG)};
        arguments.comparand = comparand;
        describe("%s of %d", calls[call].name, count);
        fill_longs(mine, LONGS, BEFORE);
        fill_longs(seen, 2 * LONGS, UNFETCHED);
        barrier();
        MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
        perform(call, &arguments);
        MPI_Win_unlock(next, win);
        barrier();
        CHECK_ALL(mine, count, calls[call].only == MPI_NO_OP ? BEFORE : OFFERED);
        CHECK_ALL(mine + count, LONGS - count, BEFORE);
        for (int i = 0; i < count; i++)
            CHECK(seen[2 * i] == (calls[call].fetches ? BEFORE : UNFETCHED) &&
                  seen[2 * i + 1] == UNFETCHED);
        MPI_Type_free(&arguments.local.type);
    }
    close_window();
}

/* Like writes from host memory take a short cut, in the midst of which one comes from the GPU. */
static void a_burst_from_both_kinds_of_memory(void)
{
    enum { COUNT = 100 };
    long *theirs = gpu_longs_of(1, 1), *ours = longs_of(MIB, 1);
    open_window(1, 0);
    MPI_Win_fence(0, win);
    for (int i = 1; i <= COUNT; i++)
        add_longs(i % 20 ? ours : theirs, 1, next, 0, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*mine, COUNT);
    close_window();
    free(ours);
}

static void the_extensions_refuse_it(void)
{
    long *theirs = gpu_longs_of(1, 1);
    open_window(1, 1);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_EQUAL(error_class(wraith_put_counted(theirs, 1, MPI_LONG, next, 0, 1, MPI_LONG, 0, win)),
                MPI_ERR_BUFFER);
    CHECK_EQUAL(error_class(wraith_allreduce_counted(theirs, 1, MPI_LONG, MPI_SUM, 0, 0, win)),
                MPI_ERR_BUFFER);
    close_window();
}

/* A dynamic window is served if its info rules the GPU out. */
static void host_memory_is_asserted(void)
{
    long *theirs = gpu_longs_of(1, 1), word = 0;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "mpi,system");
    MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_EQUAL(MPI_Win_attach(win, &word, sizeof word), MPI_SUCCESS);
    CHECK_EQUAL(error_class(MPI_Win_attach(win, theirs, sizeof word)), MPI_ERR_RMA_ATTACH);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void put_around_the_ring(const long *memory, MPI_Aint at)
{
    long value = 10 + rank;
    count_window(MPI_COMM_WORLD);
    MPI_Win_fence(0, win);
    put_longs(&value, 1, next, at, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_EQUAL(*(long *)shadow(memory), 10 + previous);
}

/* These pass through. Only the last rank's part of the first is on its GPU. */
static void windows_on_the_gpu(void)
{
    long word = 0, *theirs = gpu_longs_of(1, 0), *part = rank == size - 1 ? theirs : &word;
    MPI_Win_create(part, sizeof word, sizeof word, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    put_around_the_ring(part, 0);
    MPI_Win_free(&win);

    theirs = gpu_longs_of(1, 0);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_attach(win, theirs, sizeof word);
    put_around_the_ring(theirs, (MPI_Aint)theirs);
    MPI_Win_detach(win, theirs);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(every_call_with_buffers_on_the_gpu),
                     CASE(a_burst_from_both_kinds_of_memory), CASE(the_extensions_refuse_it),
                     CASE(host_memory_is_asserted), CASE(windows_on_the_gpu));
}
