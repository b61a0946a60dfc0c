/* What becomes of window memory when it is freed, reused or inherited. */
#include "harness.h"
#include "usage.h"

#include <sys/wait.h>

static MPI_Win win;

static long *allocate_window(MPI_Aint bytes)
{
    long *base;
    MPI_Win_allocate(bytes, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    count_window(MPI_COMM_WORLD);
    return base;
}

static void small_windows_start_zeroed(void)
{
    for (int round = 0; round < 3; round++) {
        long *base = allocate_window(MIB);
        CHECK_ALL(base, MIB / sizeof(long), 0);
        memset(base, 77, MIB);
        MPI_Win_free(&win);
    }
}

static long arena_bytes(void)
{
    return usage_of(getpid()).arena_bytes;
}

/* Each round reads the far end of the block that took the place of the last. */
static void large_windows_go_back_to_the_kernel(void)
{
    enum { BYTES = 260 * MIB, TAIL = 4096, LAST = BYTES / sizeof(long) - TAIL };
    for (long round = 1; round <= 2; round++) {
        long *base = allocate_window(BYTES);
        CHECK(arena_bytes() > BYTES);
        for (int i = 0; i < TAIL; i++)
            base[LAST + i] = round;
        MPI_Win_lock_all(0, win);
        settle(win);
        check_remote(TAIL, next, LAST, round, win);
        unlock_and_free(&win);
        CHECK(arena_bytes() > 0 && arena_bytes() < 4 * MIB);
    }
}

static void a_child_has_its_own_copy(void)
{
    long *memory;
    int status;
    MPI_Alloc_mem(sizeof *memory, MPI_INFO_NULL, &memory);
    *memory = 1;
    pid_t child = fork();
    if (child == 0)
        _exit((int)++*memory);
    waitpid(child, &status, 0);
    CHECK_EQUAL(WEXITSTATUS(status), 2);
    CHECK_EQUAL(*memory, 1);
    MPI_Free_mem(memory);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(small_windows_start_zeroed),
                     CASE(large_windows_go_back_to_the_kernel), CASE(a_child_has_its_own_copy));
}
