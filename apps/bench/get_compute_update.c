/* The inner loop of Global Arrays programs. A rank draws a task from a shared counter, gets blocks
 * A and B from the rank half the job away, computes without calling MPI, and adds A * B to that
 * rank's block C.
 *
 *     efficiency = time spent computing, over all ranks / (wall time * cores)
 */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks.h"
#include "measure.h"
#include "window.h"

/* A rank's window holds the three blocks, then the counter, of which rank 0's is used. */
enum block { A, B, C, COUNTER };

struct loop {
    struct window window;
    double *a, *b;
    int length; /* of a block, in doubles */
    int peer;
};

static MPI_Aint start_of(const struct loop *loop, enum block block)
{
    return (MPI_Aint)block * loop->length;
}

/* Small whole numbers, so that the sums are exact in any order. */
static double input(enum block block, int rank, int i)
{
    return 1 + (i + rank) % (block == A ? 13 : 7);
}

static void initialise(const struct loop *loop, int rank)
{
    double *cells = loop->window.cells;
    window_lock_own(&loop->window);
    for (int i = 0; i < loop->length; i++) {
        cells[start_of(loop, A) + i] = input(A, rank, i);
        cells[start_of(loop, B) + i] = input(B, rank, i);
        cells[start_of(loop, C) + i] = 0;
    }
    cells[start_of(loop, COUNTER)] = 0;
    window_unlock_own(&loop->window);
    MPI_Barrier(MPI_COMM_WORLD);
}

static long draw_task(const struct loop *loop)
{
    double one = 1, task;
    MPI_Fetch_and_op(&one, &task, MPI_DOUBLE, 0, start_of(loop, COUNTER), MPI_SUM,
                     loop->window.handle);
    MPI_Win_flush(0, loop->window.handle);
    return (long)task;
}

static void get_block(const struct loop *loop, enum block block, double *buffer)
{
    MPI_Get(buffer, loop->length, MPI_DOUBLE, loop->peer, start_of(loop, block), loop->length,
            MPI_DOUBLE, loop->window.handle);
    MPI_Win_flush(loop->peer, loop->window.handle);
}

/* Returns the seconds spent computing. */
static double do_task(const struct loop *loop, double seconds)
{
    get_block(loop, A, loop->a);
    get_block(loop, B, loop->b);
    for (int i = 0; i < loop->length; i++)
        loop->a[i] *= loop->b[i];
    double computed = measure_compute(seconds);
    MPI_Accumulate(loop->a, loop->length, MPI_DOUBLE, loop->peer, start_of(loop, C), loop->length,
                   MPI_DOUBLE, MPI_SUM, loop->window.handle);
    MPI_Win_flush(loop->peer, loop->window.handle);
    return computed;
}

/* From 0.5 to 1.5 times the mean, in a scattered order: equal tasks would keep the ranks in step,
 * and so inside MPI at the same moments. */
static double task_scale(long task)
{
    return 0.5 + (double)(task * 5 % 13) / 12;
}

/* Collective. `done` is the number of tasks that this rank did. */
static bool sums_are_right(const struct bench *bench, const struct loop *loop, long done,
                           long tasks)
{
    long updates, total;
    /* Named, since MPICH 5.0.2 over UCX may never complete a receive from any source. */
    int updater = (bench->rank + bench->size - bench->size / 2) % bench->size;
    MPI_Sendrecv(&done, 1, MPI_LONG, loop->peer, 0, &updates, 1, MPI_LONG, updater, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(&done, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);

    bool right = total == tasks;
    const double *c = loop->window.cells + start_of(loop, C);
    window_lock_own(&loop->window);
    for (int i = 0; i < loop->length; i++)
        right &= c[i] == (double)updates * input(A, bench->rank, i) * input(B, bench->rank, i);
    window_unlock_own(&loop->window);
    return right;
}

void bench_get_compute_update(struct bench *bench)
{
    const int *number = bench->options->number;
    size_t bytes = (size_t)number[BLOCK_KIB] * 1024;
    struct loop loop = {
        .a = measure_allocate(bytes),
        .b = measure_allocate(bytes),
        .length = (int)(bytes / sizeof(double)),
        .peer = (bench->rank + bench->size / 2) % bench->size,
    };
    loop.window = window_make(bench->options->flavour, start_of(&loop, COUNTER) + 1);
    initialise(&loop, bench->rank);
    long tasks = (long)bench->size * ((number[WORK_MS] - 1) / number[TASK_MS] + 1), done = 0;

    MPI_Win_lock_all(MPI_MODE_NOCHECK, loop.window.handle);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = measure_now(), computed = 0;
    /* The bound on `done` ends the loop even if the counter is broken. */
    for (long task; done <= tasks && (task = draw_task(&loop)) < tasks; done++)
        computed += do_task(&loop, bench_seconds(bench, TASK_MS) * task_scale(task));
    MPI_Win_unlock_all(loop.window.handle);
    MPI_Allreduce(MPI_IN_PLACE, &computed, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    double wall = measure_now() - start;

    bench->correct &= sums_are_right(bench, &loop, done, tasks);
    char name[LABEL_SIZE];
    snprintf(name, sizeof name, "%d ms, %d KiB", number[TASK_MS], number[BLOCK_KIB]);
    int cores = number[CORES] ? number[CORES] : bench->size;
    bench_record(bench, name, "%", 100 * computed / (wall * cores));

    window_free(&loop.window);
    free(loop.b);
    free(loop.a);
}
