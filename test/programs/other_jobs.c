/* Intercommunicators within the job, and with processes that it spawns or connects to. */
#include "harness.h"

/* Parts are whole pages, so that the MPI library can take the windows (pmodels/mpich#6140). */
static void use_merged(MPI_Comm inter, int high, int expected_size)
{
    MPI_Comm merged, node;
    int me, members, sum;
    MPI_Intercomm_merge(inter, high, &merged);
    MPI_Comm_rank(merged, &me);
    MPI_Comm_size(merged, &members);
    CHECK_EQUAL(members, expected_size);
    MPI_Allreduce(&me, &sum, 1, MPI_INT, MPI_SUM, merged);
    CHECK_EQUAL(sum, members * (members - 1) / 2);
    MPI_Comm_split_type(merged, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_free(&node);

    MPI_Win win;
    long *mine = window_on(merged, sysconf(_SC_PAGESIZE), sizeof *mine, &win), mark = 100 + me;
    MPI_Win_fence(0, win);
    put_longs(&mark, 1, (me + 1) % members, 0, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_EQUAL(*mine, 100 + (me + members - 1) % members);
    MPI_Win_free(&win);
    MPI_Comm_free(&merged);
}

static MPI_Comm my_half(void)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank >= size / 2, rank, &half);
    return half;
}

/* Ends the job at once if the MPI library lacks the feature, in which case its peer might wait for
 * ever.
 */
static void require(int error)
{
    char text[MPI_MAX_ERROR_STRING];
    if (!error)
        return;
    MPI_Error_string(error, text, &(int){0});
    dprintf(STDOUT_FILENO, "refused: %s\n", text);
    usleep(100000);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static void halves(void)
{
    MPI_Comm half = my_half(), inter;
    int high = rank >= size / 2, remote;
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, high ? 0 : size / 2, 0, &inter);
    MPI_Comm_remote_size(inter, &remote);
    CHECK_EQUAL(remote, size / 2);
    use_merged(inter, high, size);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void connected_halves(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm half = my_half(), inter;
    int high = rank >= size / 2;
    if (rank == 0)
        require(MPI_Open_port(MPI_INFO_NULL, port));
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    require((high ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, half, &inter));
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_ARE_FATAL);
    use_merged(inter, high, size);
    MPI_Comm_disconnect(&inter);
    if (rank == 0)
        MPI_Close_port(port);
    MPI_Comm_free(&half);
}

enum { CHILDREN = 2 };

/* The argument is the children's LD_PRELOAD. */
static void spawn(void)
{
    char preload[4200], self[4096] = "";
    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    snprintf(preload, sizeof preload, "LD_PRELOAD=%s", argument);
    MPI_Comm inter;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    require(MPI_Comm_spawn("/usr/bin/env", (char *[]){preload, self, "child", NULL}, CHILDREN,
                           MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter, MPI_ERRCODES_IGNORE));
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_ARE_FATAL);
    use_merged(inter, 0, size + CHILDREN);
    MPI_Comm_disconnect(&inter);

    MPI_Win win;
    window_of_longs(1, &win);
    MPI_Win_lock_all(0, win);
    CHECK_EQUAL(fetch_long(1, MPI_SUM, next, 0, win), 0);
    unlock_and_free(&win);
}

static int live_as_child(void)
{
    MPI_Comm parent;
    int parents;
    MPI_Init(NULL, NULL);
    join_world();
    CHECK_EQUAL(size, CHILDREN);
    MPI_Comm_get_parent(&parent);
    MPI_Comm_remote_size(parent, &parents);
    use_merged(parent, 1, parents + CHILDREN);
    MPI_Comm_disconnect(&parent);
    return MPI_Finalize();
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "child") == 0)
        return live_as_child();
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(halves), CASE(connected_halves), CASE(spawn));
}
