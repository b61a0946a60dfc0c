/* What happens before MPI_Init and from MPI_Finalize on. The argument picks one story. */
#include "harness.h"

static void say(const char *line)
{
    dprintf(STDOUT_FILENO, "%s\n", line);
}

static void say_exit(void)
{
    say("exit handler");
}

static int echo_stdin(void)
{
    char line[100];
    MPI_Init(NULL, NULL);
    join_world();
    while (rank == 0 && fgets(line, sizeof line, stdin))
        printf("read %s", line);
    return MPI_Finalize();
}

static int leave_traces(void)
{
    /* MPICH flushes stdout in MPI_Init, so another stream stands for pending output. */
    FILE *pending = fdopen(dup(STDOUT_FILENO), "w");
    setvbuf(pending, NULL, _IOFBF, BUFSIZ);
    fputs("buffered\n", pending);
    atexit(say_exit);
    MPI_Init(NULL, NULL);
    say("after init");
    MPI_Finalize();
    say("after finalize");
    return 0;
}

static int abort_job(void)
{
    MPI_Init(NULL, NULL);
    join_world();
    if (rank == size - 1) {
        MPI_Abort(MPI_COMM_WORLD, 42);
        pause(); /* MPICH 5 returns, and leaves the rest to its launcher */
    }
    MPI_Barrier(MPI_COMM_WORLD);
    say("survived");
    return MPI_Finalize();
}

static int fail_after_finalize(void)
{
    MPI_Init(NULL, NULL);
    MPI_Finalize();
    return 7;
}

/* Libraries clean up this way, and may use all of MPI when they do. */
static int use_rma_in_callback(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)state;
    MPI_Win *win = value;
    MPI_Win_lock_all(0, *win);
    CHECK_EQUAL(fetch_long(5, MPI_SUM, next, 0, *win), 0);
    CHECK_EQUAL(fetch_long(0, MPI_NO_OP, next, 0, *win), 5);
    unlock_and_free(win);
    print_tally();
    return MPI_SUCCESS;
}

static int clean_up_in_finalize(void)
{
    int key;
    MPI_Win win;
    MPI_Init(NULL, NULL);
    join_world();
    window_of_longs(1, &win);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, use_rma_in_callback, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &win);
    return MPI_Finalize();
}

static int leak_a_window(void)
{
    MPI_Win win;
    MPI_Init(NULL, NULL);
    join_world();
    window_of_longs(1, &win);
    MPI_Win_lock_all(0, win);
    CHECK_EQUAL(fetch_long(1, MPI_SUM, next, 0, win), 0);
    MPI_Win_unlock_all(win);
    print_tally();
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } stories[] = {
        {"echo_stdin", echo_stdin},
        {"leave_traces", leave_traces},
        {"abort_job", abort_job},
        {"fail_after_finalize", fail_after_finalize},
        {"clean_up_in_finalize", clean_up_in_finalize},
        {"leak_a_window", leak_a_window},
    };
    for (int i = 0; argc == 2 && i < LENGTH(stories); i++)
        if (strcmp(argv[1], stories[i].name) == 0)
            return stories[i].run();
    fprintf(stderr, "usage: %s STORY\n", argv[0]);
    return 2;
}
