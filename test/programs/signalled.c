/* signalled SIGNAL STATUS: each rank waits for the signal, goes on using a window, prints how many
 * came, and ends with the status. For 0 it catches none, and waits for ever. */
#include "board.h"

static long signals;

static void count_signal(int number)
{
    (void)number;
    __atomic_fetch_add(&signals, 1, __ATOMIC_RELAXED);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    publish_pid();
    MPI_Init(&argc, &argv);
    join_world();
    MPI_Win win;
    sigaction((int)strtol(argv[1], NULL, 10), &(struct sigaction){.sa_handler = count_signal},
              NULL);
    *window_of_longs(1, &win) = 1 + rank;
    MPI_Win_lock_all(0, win);
    settle(win);
    close(creat("ready", 0600));
    while (__atomic_load_n(&signals, __ATOMIC_RELAXED) == 0)
        usleep(1000);
    /* Time for a second signal, if one is on its way. */
    for (int i = 0; i < 15; i++)
        usleep(10000);
    check_remote(1, next, 0, 1 + next, win);
    unlock_and_free(&win);
    dprintf(STDOUT_FILENO, "caught %ld\n", signals);
    MPI_Finalize();
    return (int)strtol(argv[2], NULL, 10);
}
