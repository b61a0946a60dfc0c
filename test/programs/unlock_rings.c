/* An unlock does not wait for its answer, so it must not put its ring off: the lock would stay held
 * until the ghost's timer fired. Link with -rdynamic, so that the library finds our sendto. */
#include "board.h"

#include <sys/socket.h>
#include <sys/syscall.h>

static long rings;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t sendto(int socket, const void *data, size_t bytes, int flags, __CONST_SOCKADDR_ARG address,
               socklen_t length)
{
    rings += bytes == sizeof(uint64_t);
    return syscall(SYS_sendto, socket, data, bytes, flags, address, length);
}

/* The second unlock closely follows the first one's ring, and no answer comes between them. */
static void unlock_twice(bool all)
{
    int last = size - 1;
    MPI_Win first, second;
    open_board();
    window_of_longs(1, &first);
    window_of_longs(1, &second);
    for (int round = 0; rank == 0 && round < 20; round++) {
        MPI_Win_lock(MPI_LOCK_SHARED, last, 0, first);
        if (all)
            MPI_Win_lock_all(0, second);
        else
            MPI_Win_lock(MPI_LOCK_SHARED, last, 0, second);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, last, 0, second), round);
        stop_ghost_of(last);
        MPI_Win_unlock(last, first);
        long before = rings;
        if (all)
            MPI_Win_unlock_all(second);
        else
            MPI_Win_unlock(last, second);
        resume_ghost_of(last);
        CHECK(rings > before);
    }
    meet();
    MPI_Win_free(&first);
    MPI_Win_free(&second);
}

static void unlock(void)
{
    unlock_twice(false);
}

static void unlock_all(void)
{
    unlock_twice(true);
}

/* The waiter's request may take any time to get there, so the holder waits longer in each round. */
static void unlock_before_a_remote_waiter(void)
{
    int last = size - 1, has_rung = false;
    MPI_Win win;
    window_of_longs(1, &win);
    for (int pause = 5000; !has_rung; pause *= 2) {
        CHECK(pause < 4000000);
        if (rank == last)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, win);
        barrier();
        if (rank == 0) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, win);
            check_remote(1, last, 0, 0, win);
            MPI_Win_unlock(last, win);
        } else if (rank == last) {
            usleep(pause);
            long before = rings;
            MPI_Win_unlock(last, win);
            has_rung = rings > before;
        }
        barrier();
        MPI_Bcast(&has_rung, 1, MPI_INT, last, MPI_COMM_WORLD);
    }
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    publish_pid();
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(unlock), CASE(unlock_all),
                     CASE(unlock_before_a_remote_waiter));
}
