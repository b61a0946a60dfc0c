/* Each way to make a window. All but `allocated` use whole pages, so that the MPI library can take
 * them: MPICH 4.0.2 corrupts any other memory (pmodels/mpich#6140). */
#include "calls.h"

enum { BYTES = 64 * KIB, LONGS = BYTES / sizeof(long) };

static _Alignas(BYTES) long memory[LONGS];

static void check_flavour(MPI_Win win, int expected)
{
    int *flavour, found;
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavour, &found);
    CHECK(found && *flavour == expected);
}

/* Every call and every kind of epoch. The window's unit is a byte. */
static void exercise(MPI_Win win, long *mine, MPI_Aint start)
{
    long value = 7, one = 1, results[CALLS];
    count_window(MPI_COMM_WORLD);
    fill_longs(mine, LONGS, 0);
    fill_longs(results, CALLS, -1);
    MPI_Win_lock_all(0, win);
    settle(win);
    for (enum call call = 0; call < CALLS; call++) {
        struct arguments arguments =
            on_longs(&value, &results[call], 1, next, start + call * sizeof(long), win);
        perform(call, &arguments);
    }
    MPI_Put(&value, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win);
    MPI_Win_flush_local(next, win);
    MPI_Win_flush_local_all(win);
    settle(win);
    for (enum call call = 0; call < CALLS; call++) {
        describe("%s", calls[call].name);
        CHECK_EQUAL(mine[call], calls[call].only == MPI_NO_OP ? 0 : value);
        CHECK_EQUAL(results[call], calls[call].fetches ? 0 : -1);
    }
    MPI_Win_unlock_all(win);
    barrier();

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    CHECK_EQUAL(fetch_long(1, MPI_SUM, next, start, win), value);
    MPI_Win_unlock(next, win);
    barrier();
    MPI_Win_fence(0, win);
    add_longs(&one, 1, next, start, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Group origins = group_of(1, &previous), targets = group_of(1, &next);
    MPI_Win_post(origins, 0, win);
    MPI_Win_start(targets, 0, win);
    add_longs(&one, 1, next, start, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK_EQUAL(*mine, value + 3);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
}

static void allocated(void)
{
    MPI_Win win;
    long *mine;
    MPI_Win_allocate(BYTES + 24 * (rank + 1), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    check_flavour(win, MPI_WIN_FLAVOR_ALLOCATE);
    exercise(win, mine, 0);
    MPI_Win_free(&win);
}

static void created(void)
{
    MPI_Win win;
    MPI_Win_create(memory, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_flavour(win, MPI_WIN_FLAVOR_CREATE);
    exercise(win, memory, 0);
    MPI_Win_free(&win);
}

static void created_over_alloc_mem(void)
{
    MPI_Win win;
    char *block;
    MPI_Alloc_mem(2 * BYTES, MPI_INFO_NULL, &block);
    long *aligned = (long *)(block + -(uintptr_t)block % BYTES);
    MPI_Win_create(aligned, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    exercise(win, aligned, 0);
    MPI_Win_free(&win);
    MPI_Free_mem(block);
}

static void dynamic(void)
{
    MPI_Win win;
    MPI_Aint here, there;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    check_flavour(win, MPI_WIN_FLAVOR_DYNAMIC);
    MPI_Win_attach(win, memory, BYTES);
    MPI_Get_address(memory, &here);
    MPI_Sendrecv(&here, 1, MPI_AINT, previous, 0, &there, 1, MPI_AINT, next, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    exercise(win, memory, there);
    MPI_Win_detach(win, memory);
    MPI_Win_free(&win);
}

/* Needs a world on one node. */
static void shared(void)
{
    MPI_Win win;
    MPI_Aint bytes;
    long *mine, *theirs;
    int unit;
    MPI_Win_allocate_shared(BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    check_flavour(win, MPI_WIN_FLAVOR_SHARED);
    exercise(win, mine, 0);
    MPI_Win_shared_query(win, next, &bytes, &unit, &theirs);
    CHECK(bytes == BYTES && theirs == mine + (next - rank) * LONGS);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*theirs, *mine);
    MPI_Win_free(&win);
}

/* Needs two nodes of two ranks and no ghosts, where a window on the world passes through and one
 * on a node does not. The MPI library completes an odd rank's operation only if its neighbour
 * drives the MPI library while it waits for our lock. */
static void served_beside_passed_through(void)
{
    MPI_Comm node;
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &node);
    for (long round = 1; round <= 2; round++) {
        /* The order changes, so that each kind of window inherits a handle from the other. */
        MPI_Win ours, native;
        long word;
        if (round == 1)
            window_on(node, sizeof word, 1, &ours);
        MPI_Win_create(memory, BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &native);
        if (round == 2)
            window_on(node, sizeof word, 1, &ours);

        if (rank % 2) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, ours);
            RMA(previous, MPI_Get(&word, 1, MPI_LONG, 0, 0, 1, MPI_LONG, ours));
            MPI_Win_flush(0, ours);
            barrier();
            dawdle();
            MPI_Win_lock(MPI_LOCK_SHARED, previous, 0, native);
            fetch_long(1, MPI_SUM, previous, 0, native);
            MPI_Win_unlock(previous, native);
        } else {
            barrier();
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, ours);
            CHECK_EQUAL(*memory, round);
        }
        MPI_Win_unlock(0, ours);
        MPI_Win_free(round == 1 ? &native : &ours);
        MPI_Win_free(round == 1 ? &ours : &native);
    }
    MPI_Comm_free(&node);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(allocated), CASE(created),
                     CASE(created_over_alloc_mem), CASE(dynamic), CASE(shared),
                     CASE(served_beside_passed_through));
}
