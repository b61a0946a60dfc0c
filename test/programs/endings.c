/* A job that comes to a bad end: endings STAGE ENDING VICTIM.
 *
 * STAGE is "start", within Wraith's part of MPI_Init, or "transfer". There the process VICTIM, or
 * "all", makes the file "ready" and comes to one of the endings below, or with "none" leaves that
 * to the test. Each process leaves its pid and its mappings in files. */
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

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void exit_on_error(MPI_Comm *comm, int *error, ...)
{
    (void)comm, (void)error;
    exit(3);
}

static void exit_inside_the_host(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(exit_on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_SELF);
}

static void come_to_an_end(void)
{
    close(creat("ready", 0600));
    if (strcmp(ending, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(ending, "threads_abort_self") == 0)
        MPI_Abort(MPI_COMM_SELF, 7);
    if (strcmp(ending, "threads_exit_inside") == 0)
        exit_inside_the_host();
    if (strcmp(ending, "fail") == 0)
        exit(3);
    if (strcmp(ending, "exit_256") == 0)
        exit(256);
    if (strcmp(ending, "exit") == 0) {
        printf("last words");
        exit(EXIT_SUCCESS);
    }
}

/* Wraith calls this once as it starts, in ranks and ghosts alike. */
int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    publish_mappings();
    if (strcmp(stage, "start") == 0 && is_victim()) {
        come_to_an_end();
        for (;;)
            pause();
    }
    return ((int (*)(MPI_Comm, MPI_Comm *))dlsym(RTLD_NEXT, __func__))(comm, newcomm);
}

int main(int argc, char **argv)
{
    enum { LONGS = MIB };
    if (argc != 4)
        return 2;
    stage = argv[1], ending = argv[2], victim = argv[3];
    publish_pid();
    int level = strstr(ending, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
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
