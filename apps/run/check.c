/* The job of `wraith-run --check`. Rank 0 names the MPI library, and times an operation on a
 * computing target, on its own node and on another, in two kinds of window. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COMPUTING 0.15 /* seconds */

enum { HEAD_START_US = 30000, NAP_US = 200, TRIES = 3, NOBODY = -1, VALUE = 42 };

static int rank;

/* A rank that spun here would keep a small machine's cores from the two that are measured. */
static void meet(void)
{
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(NAP_US);
}

static void name_library(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &(int){0});
    text[strcspn(text, ",\n")] = '\0';
    fputs("wraith-check MPI", stdout);
    for (char *word = strtok(text, " \t"); word; word = strtok(NULL, " \t"))
        printf(" %s", word);
    putchar('\n');
}

/* Sets the last other rank of rank 0's node, and the last that is not on it. */
static void find_targets(int targets[2])
{
    MPI_Comm node;
    int first;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Allreduce(&rank, &first, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
    int mine[2] = {first == 0 && rank > 0 ? rank : NOBODY, first != 0 ? rank : NOBODY};
    MPI_Allreduce(mine, targets, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

static double fetch_from(int target, MPI_Win win)
{
    long nothing = 0, value = 0;
    double start = MPI_Wtime();
    MPI_Fetch_and_op(&nothing, &value, MPI_LONG, target, 0, MPI_SUM, win);
    MPI_Win_flush(target, win);
    if (value != VALUE) {
        fprintf(stderr, "wraith-run: rank %d's window holds %ld, not %d.\n", target, value, VALUE);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return MPI_Wtime() - start;
}

/* Returns the time in rank 0. */
static double time_while_computing(int target, MPI_Win win)
{
    double time = 0;
    meet();
    if (rank == target) {
        for (double start = MPI_Wtime(); MPI_Wtime() - start < COMPUTING;)
            continue;
    } else if (rank == 0) {
        usleep(HEAD_START_US);
        time = fetch_from(target, win);
    }
    meet();
    return time;
}

static void try_route(const char *kind, const char *where, int target, MPI_Win win)
{
    if (target == NOBODY) {
        if (rank == 0)
            printf("wraith-check route %s window, %s: not tried, for want of such a rank\n", kind,
                   where);
        return;
    }
    /* The first message may have to make a connection. */
    if (rank == 0)
        fetch_from(target, win);
    /* One slow answer may be due to a busy machine. */
    double time = COMPUTING;
    for (int tries = 0; tries < TRIES && time > COMPUTING / 2; tries++) {
        time = time_while_computing(target, win);
        MPI_Bcast(&time, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("wraith-check route %s window, %s: a computing target answers in %.2f ms\n", kind,
               where, 1e3 * time);
    if (rank == 0 && time > COMPUTING / 2)
        puts("wraith-run: operations wait for a computing target, as they would without Wraith.");
}

static void try_window(bool is_created, const int targets[2])
{
    MPI_Win win;
    MPI_Aint page = sysconf(_SC_PAGESIZE);
    long *memory = is_created ? aligned_alloc(page, page) : NULL;
    if (is_created && !memory)
        abort();
    if (is_created)
        MPI_Win_create(memory, page, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_allocate(page, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &win);
    MPI_Win_lock_all(0, win);
    long value = VALUE;
    MPI_Put(&value, 1, MPI_LONG, rank, 0, 1, MPI_LONG, win);
    MPI_Win_flush(rank, win);
    meet();
    const char *kind = is_created ? "created" : "allocated";
    try_route(kind, "within a node", targets[0], win);
    try_route(kind, "between nodes", targets[1], win);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    if (is_created)
        free(memory);
}

int main(int argc, char **argv)
{
    int targets[2];
    MPI_Init(&argc, &argv);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        name_library();
    find_targets(targets);
    try_window(false, targets);
    try_window(true, targets);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
