/* The world without its ghosts behaves as MPI_COMM_WORLD must. The argument is its size. */
#include "harness.h"

static int compare(MPI_Comm a, MPI_Comm b)
{
    int result;
    MPI_Comm_compare(a, b, &result);
    return result;
}

/* Also communicates: a communicator that held a ghost would hang here. */
static void check_members_and_free(MPI_Comm comm, int expected)
{
    int members, one = 1, sum;
    MPI_Comm_size(comm, &members);
    CHECK_EQUAL(members, expected);
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, expected);
    MPI_Comm_free(&comm);
}

static void identity(void)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length, inter, topology;
    CHECK_EQUAL(size, numeric_argument());
    CHECK_EQUAL(compare(MPI_COMM_WORLD, MPI_COMM_WORLD), MPI_IDENT);
    CHECK_EQUAL(compare(MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_WORLD)), MPI_COMM_WORLD), MPI_IDENT);
    MPI_Comm_test_inter(MPI_COMM_WORLD, &inter);
    CHECK(!inter);
    MPI_Topo_test(MPI_COMM_WORLD, &topology);
    CHECK_EQUAL(topology, MPI_UNDEFINED);

    MPI_Comm_get_name(MPI_COMM_WORLD, name, &length);
    CHECK(strcmp(name, "MPI_COMM_WORLD") == 0);
    MPI_Comm_set_name(MPI_COMM_WORLD, "everyone");
    MPI_Comm_get_name(MPI_COMM_WORLD, name, &length);
    CHECK(strcmp(name, "everyone") == 0);
}

static int world_attribute(int key)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    CHECK(found);
    return *value;
}

static void predefined_attributes(void)
{
    int host = world_attribute(MPI_HOST), io = world_attribute(MPI_IO);
    CHECK(host == MPI_PROC_NULL || (host >= 0 && host < size));
    CHECK(io == MPI_ANY_SOURCE || io == MPI_PROC_NULL || (io >= 0 && io < size));
    CHECK((world_attribute(MPI_WTIME_IS_GLOBAL) & ~1) == 0);
    CHECK(world_attribute(MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);

    int largest_tag = world_attribute(MPI_TAG_UB), received;
    CHECK(largest_tag >= 32767);
    MPI_Sendrecv(&rank, 1, MPI_INT, next, largest_tag, &received, 1, MPI_INT, previous, largest_tag,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, previous);
}

/* A program spawns the difference between this and its size. The argument is the right value. */
static void universe(void)
{
    CHECK_EQUAL(world_attribute(MPI_UNIVERSE_SIZE), numeric_argument());
}

static struct {
    int calls, class;
    MPI_Comm comm;
} raised, copied, deleted;

static void record_error(MPI_Comm *comm, int *code, ...)
{
    raised.calls++;
    raised.comm = *comm;
    raised.class = error_class(*code);
}

static void error_handlers(void)
{
    MPI_Errhandler handler, current;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &current);
    CHECK(current == MPI_ERRORS_ARE_FATAL);
    MPI_Comm_create_errhandler(record_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &current);
    CHECK(current == handler);
    MPI_Errhandler_free(&current);
    MPI_Errhandler_free(&handler);

    /* The launcher's world does have a process of this rank. MPICH 5 returns MPI_SUCCESS from a
     * call whose error went to a handler of the program's. */
    int error = MPI_Send(NULL, 0, MPI_INT, size, 0, MPI_COMM_WORLD);
    CHECK_EQUAL(error_class(error), is_mpich_5() ? MPI_SUCCESS : MPI_ERR_RANK);
    CHECK_EQUAL(raised.calls, 1);
    CHECK_EQUAL(raised.class, MPI_ERR_RANK);
    CHECK(raised.comm == MPI_COMM_WORLD);

    MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_OTHER);
    CHECK_EQUAL(raised.calls, 2);
    CHECK_EQUAL(raised.class, MPI_ERR_OTHER);
    CHECK(raised.comm == MPI_COMM_WORLD);

    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Send(NULL, 0, MPI_INT, size, 0, copy);
    CHECK_EQUAL(raised.calls, 3);
    CHECK(raised.comm == copy);
    MPI_Comm_free(&copy);
}

static void errors_without_a_communicator(void)
{
    /* They go to the world's handler before MPI 4, and to that of MPI_COMM_SELF since. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Datatype type;
    CHECK_EQUAL(error_class(MPI_Type_contiguous(-1, MPI_INT, &type)), MPI_ERR_COUNT);
}

/* In MPICH 4.0, one that has never been given a handler follows the world's. */
static void an_older_communicator_follows(void)
{
    MPI_Comm older;
    MPI_Comm_dup(MPI_COMM_WORLD, &older);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
#if !defined(MPICH_NUMVERSION) || MPICH_NUMVERSION >= 40100000
    MPI_Comm_set_errhandler(older, MPI_ERRORS_RETURN);
#endif
    CHECK_EQUAL(error_class(MPI_Send(NULL, 0, MPI_BYTE, size, 0, older)), MPI_ERR_RANK);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_free(&older);
}

static void cannot_be_freed(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm world = MPI_COMM_WORLD;
    CHECK_EQUAL(error_class(MPI_Comm_free(&world)), MPI_ERR_COMM);
    CHECK_EQUAL(MPI_Barrier(MPI_COMM_WORLD), MPI_SUCCESS);
}

static int record_copy(MPI_Comm comm, int key, void *state, void *value, void *copy, int *keep)
{
    (void)key;
    CHECK(state == &copied);
    copied.calls++;
    copied.comm = comm;
    *(void **)copy = value;
    *keep = 1;
    return MPI_SUCCESS;
}

static int record_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key;
    CHECK(value == &rank && state == &copied);
    deleted.calls++;
    deleted.comm = comm;
    return MPI_SUCCESS;
}

static void attribute_callbacks(void)
{
    int key, found, *value;
    MPI_Comm_create_keyval(record_copy, record_delete, &key, &copied);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &rank);

    /* The private communicators of a window are none of the user's business. */
    MPI_Win win;
    window_of_longs(1, &win);
    MPI_Win_free(&win);
    CHECK_EQUAL(copied.calls + deleted.calls, 0);

    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    CHECK_EQUAL(copied.calls, 1);
    CHECK(copied.comm == MPI_COMM_WORLD);
    MPI_Comm_get_attr(copy, key, &value, &found);
    CHECK(found && value == &rank);
    MPI_Comm freed = copy;
    MPI_Comm_free(&copy);
    CHECK_EQUAL(deleted.calls, 1);
    CHECK(deleted.comm == freed);

    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    CHECK_EQUAL(deleted.calls, 2);
    CHECK(deleted.comm == MPI_COMM_WORLD);
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    CHECK(!found);
    MPI_Comm_free_keyval(&key);
}

static void derived_communicators(void)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    CHECK_EQUAL(compare(MPI_COMM_WORLD, comm), MPI_CONGRUENT);
    check_members_and_free(comm, size);
    MPI_Comm_idup(MPI_COMM_WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_members_and_free(comm, size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comm);
    CHECK_EQUAL(compare(comm, MPI_COMM_WORLD), MPI_SIMILAR);
    check_members_and_free(comm, size);

    int members;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    MPI_Comm_size(comm, &members);
    CHECK(members <= size);
    check_members_and_free(comm, members);

    MPI_Group group;
    MPI_Comm_group(MPI_COMM_WORLD, &group);
    MPI_Group_size(group, &members);
    CHECK_EQUAL(members, size);
    MPI_Comm_create(MPI_COMM_WORLD, group, &comm);
    check_members_and_free(comm, size);
    MPI_Comm_create_group(MPI_COMM_WORLD, group, 5, &comm);
    check_members_and_free(comm, size);
    MPI_Group_free(&group);

    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 7, &inter);
    MPI_Intercomm_merge(inter, rank % 2, &comm);
    check_members_and_free(comm, size);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

static void topologies(void)
{
    MPI_Comm comm;
    int periodic = 1, from, to;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &comm);
    MPI_Cart_shift(comm, 0, 1, &from, &to);
    CHECK(from == previous && to == next);
    check_members_and_free(comm, size);

    int weight = 1;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &previous, &weight, 1, &next, &weight,
                                   MPI_INFO_NULL, 0, &comm);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, &from, 1, MPI_INT, comm);
    CHECK_EQUAL(from, previous);
    check_members_and_free(comm, size);
}

static void point_to_point(void)
{
    int received;
    MPI_Request request;
    MPI_Status status;
    MPI_Message message;
    MPI_Send_init(&rank, 1, MPI_INT, next, 3, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    MPI_Mprobe(MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &message, &status);
    CHECK_EQUAL(status.MPI_SOURCE, previous);
    MPI_Mrecv(&received, 1, MPI_INT, &message, &status);
    CHECK_EQUAL(received, previous);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void collectives(void)
{
    int value = rank, all[MAX_RANKS], outgoing[MAX_RANKS];
    MPI_Bcast(&value, 1, MPI_INT, size - 1, MPI_COMM_WORLD);
    CHECK_EQUAL(value, size - 1);
    MPI_Scan(&rank, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(value, rank * (rank + 1) / 2);

    MPI_Request request;
    MPI_Iallgather(&rank, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int peer = 0; peer < size; peer++) {
        CHECK_EQUAL(all[peer], peer);
        outgoing[peer] = 10 * rank + peer;
    }
    MPI_Alltoall(outgoing, 1, MPI_INT, all, 1, MPI_INT, MPI_COMM_WORLD);
    for (int peer = 0; peer < size; peer++)
        CHECK_EQUAL(all[peer], 10 * peer + rank);

#if MPI_VERSION >= 4
    MPI_Allreduce_c(&rank, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    CHECK_EQUAL(value, size - 1);
    MPI_Sendrecv_c(&rank, 1, MPI_INT, next, 0, &value, 1, MPI_INT, previous, 0, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, previous);
    MPI_Allreduce_init(&rank, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK_EQUAL(value, size * (size - 1) / 2);
#endif
}

static void files(void)
{
    MPI_File file;
    MPI_Group group;
    int members, all[MAX_RANKS];
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "ranks.bin", mode, MPI_INFO_NULL, &file);
    MPI_File_get_group(file, &group);
    MPI_Group_size(group, &members);
    CHECK_EQUAL(members, size);
    MPI_Group_free(&group);

    MPI_File_write_at_all(file, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    MPI_File_read_at_all(file, 0, all, size, MPI_INT, MPI_STATUS_IGNORE);
    for (int peer = 0; peer < size; peer++)
        CHECK_EQUAL(all[peer], peer);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(identity), CASE(an_older_communicator_follows),
                     CASE(predefined_attributes), CASE(error_handlers),
                     CASE(errors_without_a_communicator), CASE(cannot_be_freed),
                     CASE(attribute_callbacks), CASE(derived_communicators), CASE(topologies),
                     CASE(point_to_point), CASE(collectives), CASE(files), CASE(universe));
}
