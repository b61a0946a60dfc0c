/* Evidence that the hosts of tools/network.c are what they claim to be. */
#include "harness.h"

#include <sys/stat.h>

/* Prints what tells this rank's host from others. */
static void introduce(void)
{
    char name[64];
    struct stat memory, network;
    CHECK_EQUAL(gethostname(name, sizeof name), 0);
    CHECK_EQUAL(stat("/dev/shm", &memory), 0);
    CHECK_EQUAL(stat("/proc/self/ns/net", &network), 0);
    dprintf(STDOUT_FILENO, "host %s %lu %lu\n", name, (unsigned long)memory.st_dev,
            (unsigned long)network.st_ino);
}

/* The argument is the delay in microseconds, which no round trip may beat. The ghost has time to
 * fall asleep before each, and the target makes no MPI call. */
static void round_trips(void)
{
    enum { TRIPS = 10 };
    MPI_Win win;
    long *mine = window_of_longs(1, &win);
    introduce();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (int trip = 0; rank == 0 && trip < TRIPS; trip++) {
        usleep(30000);
        double start = MPI_Wtime();
        CHECK_EQUAL(fetch_long(1, MPI_SUM, size - 1, 0, win), trip);
        CHECK(1e6 * (MPI_Wtime() - start) >= 2 * numeric_argument());
    }
    if (rank == size - 1)
        watch(mine, TRIPS);
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(round_trips));
}
