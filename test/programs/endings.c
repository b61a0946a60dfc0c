/* A job that comes to a bad end: endings STAGE ENDING VICTIM.
 *
 * STAGE is "start", within Wraith's part of MPI_Init, or "transfer". There the process VICTIM, or
 * "all", calls "abort", "exit" or "fail". With "none" it leaves the end to the test. Then
 * it makes the file "ready". Each process leaves its pid and its mappings in files. */
#include "board.h"

#include <dlfcn.h>

static const char *stage, *ending, *victim;

static void publish_mappings(void)
{
    char name[32], text[4096];
    snprintf(name, sizeof name, "maps.%ld", launcher_rank());
    int from = open("/proc/self/maps", O_RDONLY), to = creat(name, 0600);
    for (ssize_t length; (length = read(from, text, sizeof text)) > 0;)
        CHECK_EQUAL(write(to, text, length), length);
    close(from);
    close(to);
}

static bool is_victim(void)
{
    return strcmp(victim, "all") == 0 || strtol(victim, NULL, 10) == launcher_rank();
}

static void come_to_an_end(void)
{
    close(creat("ready", 0600));
    if (strcmp(ending, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(ending, "fail") == 0)
        exit(3);
    if (strcmp(ending, "exit") == 0) {
        printf("last words");
        exit(EXIT_SUCCESS);
    }
}

/* Wraith calls this once as it starts, in ranks and ghosts alike. */
int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy)
{
    publish_mappings();
    if (strcmp(stage, "start") == 0 && is_victim()) {
        come_to_an_end();
        for (;;)
            pause();
    }
    return ((int (*)(MPI_Comm, MPI_Comm *))dlsym(RTLD_NEXT, __func__))(comm, copy);
}

int main(int argc, char **argv)
{
    enum { LONGS = MIB };
    if (argc != 4)
        return 2;
    stage = argv[1], ending = argv[2], victim = argv[3];
    publish_pid();
    MPI_Init(&argc, &argv);
    join_world();

    MPI_Win win;
    window_of_longs(LONGS, &win);
    long *ones = longs_of(LONGS, 1);
    publish_mappings();
    MPI_Win_lock_all(0, win);
    for (int round = 0;; round++) {
        add_longs(ones, LONGS, next, 0, win);
        if (round == 1)
            barrier();
        if (round == 1 && is_victim())
            come_to_an_end();
        MPI_Win_flush(next, win);
    }
}
