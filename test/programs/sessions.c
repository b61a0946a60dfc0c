/* Starts and ends MPI in the order that the arguments give. The sessions form a queue: `use` and
 * `close` take the oldest. Each `use` and `world` makes a window, and two calls from each rank. */
#include "harness.h"

static int expected_size, initialised, finalised, opened, closed;
static MPI_Session sessions[16];

static void exchange_on(MPI_Comm comm)
{
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    CHECK_EQUAL(size, expected_size);
    next = (rank + 1) % size;
    MPI_Win win;
    /* A whole page, which an unserved window needs to be safe from pmodels/mpich#6140. */
    window_on(comm, sysconf(_SC_PAGESIZE), sizeof(long), &win);
    MPI_Win_lock_all(0, win);
    CHECK_EQUAL(fetch_long(5, MPI_SUM, next, 0, win), 0);
    CHECK_EQUAL(fetch_long(0, MPI_NO_OP, next, 0, win), 5);
    unlock_and_free(&win);
}

static int size_of_set(MPI_Session session, const char *name)
{
    MPI_Info info;
    MPI_Group group;
    char text[16];
    int found, members;
    describe("%s", name);
    CHECK_EQUAL(MPI_Group_from_session_pset(session, name, &group), MPI_SUCCESS);
    MPI_Group_size(group, &members);
    MPI_Group_free(&group);
    CHECK_EQUAL(MPI_Session_get_pset_info(session, name, &info), MPI_SUCCESS);
    MPI_Info_get_string(info, "mpi_size", &(int){sizeof text}, text, &found);
    MPI_Info_free(&info);
    CHECK(found && strtol(text, NULL, 10) == members);
    return members;
}

static void use_session(void)
{
    MPI_Session session = sessions[closed];
    CHECK_EQUAL(size_of_set(session, "mpi://WORLD"), expected_size);
    CHECK_EQUAL(size_of_set(session, "mpi://SELF"), 1);
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "wraith.test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    exchange_on(comm);
    MPI_Comm_free(&comm);
}

/* Open MPI 5.0 calls a session's error handler even when MPI_Session_get_pset_info succeeds. */
static void open_session(void)
{
    CHECK_EQUAL(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &sessions[opened++]), 0);
}

static void open_or_die(void)
{
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &sessions[opened++]);
}

static void close_session(void)
{
    CHECK_EQUAL(MPI_Session_finalize(&sessions[closed++]), MPI_SUCCESS);
}

static void fail_to_open(void)
{
    CHECK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &sessions[opened]) != MPI_SUCCESS);
}

static void init(void)
{
    CHECK_EQUAL(MPI_Init(NULL, NULL), MPI_SUCCESS);
    initialised = 1;
}

static void use_world(void)
{
    exchange_on(MPI_COMM_WORLD);
}

static int callbacks_due;

static int use_world_in_callback(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    int flag;
    MPI_Finalized(&flag);
    CHECK(!flag);
    use_world();
    callbacks_due--;
    return MPI_SUCCESS;
}

static int close_in_callback(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    close_session();
    return MPI_SUCCESS;
}

static void call_at_finalize(MPI_Comm_delete_attr_function *callback)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, callback, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

static void use_world_at_finalize(void)
{
    call_at_finalize(use_world_in_callback);
    callbacks_due++;
}

static void close_at_finalize(void)
{
    call_at_finalize(close_in_callback);
}

static void finalize(void)
{
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS);
    /* Like the MPI libraries, Wraith leaves the callbacks to the last session's end. */
    CHECK(callbacks_due == 0 || opened > closed);
    finalised = 1;
}

static const struct test_case steps[] = {
    {"open", open_session},         {"open_or_die", open_or_die},
    {"use", use_session},           {"close", close_session},
    {"fail_to_open", fail_to_open}, {"init", init},
    {"world", use_world},           {"world_at_finalize", use_world_at_finalize},
    {"finalize", finalize},         {"close_at_finalize", close_at_finalize},
};

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: %s RANKS STEP...\n", argv[0]);
        return 2;
    }
    expected_size = (int)strtol(argv[1], NULL, 10);
    for (int i = 2; i < argc; i++) {
        int step = 0, flag;
        while (strcmp(steps[step].name, argv[i]) != 0)
            CHECK(++step < LENGTH(steps));
        steps[step].run();
        describe("after step %d, %s", i - 1, argv[i]);
        MPI_Initialized(&flag);
        CHECK_EQUAL(flag, initialised);
        MPI_Finalized(&flag);
        CHECK_EQUAL(flag, finalised);
    }
    CHECK_EQUAL(callbacks_due, 0);
    dprintf(STDOUT_FILENO, "done\n");
    return 0;
}
