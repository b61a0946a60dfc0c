/* The program cannot tell that there is a progress thread. Rank 1 stays out of MPI while the thread
 * has its chances, and every callback checks which thread it is on. */
#include "thread_view.h"

#include <fenv.h>
#include <float.h>
#include <sys/wait.h>

enum { LONGS = 1 << 16, BUSY = 1, CHANCES = 20 };

static long in[LONGS], out[LONGS];
static pthread_t main_thread;
static atomic_int callbacks;

static void note_callback(void)
{
    CHECK(pthread_equal(pthread_self(), main_thread));
    callbacks++;
}

static void prepare(void)
{
    if (!board)
        open_board();
    callbacks = 0;
    fill_longs(in, LONGS, -1);
    fill_longs(out, LONGS, rank + 1);
    meet();
}

/* Rank 0 makes progress meanwhile. */
static void finish(MPI_Request *request)
{
    if (rank == BUSY)
        await_naps(CHANCES);
    wait_all(1, request);
}

/* Hangs if the thread still keeps out. */
static void check_progress(void)
{
    MPI_Request request;
    if (rank == BUSY)
        MPI_Irecv(in, LONGS, MPI_LONG, next, 9, MPI_COMM_WORLD, &request);
    meet();
    if (rank != BUSY)
        MPI_Send(out, LONGS, MPI_LONG, next, 9, MPI_COMM_WORLD);
    meet();
    if (rank == BUSY)
        wait_all(1, &request);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void add(void *values, void *sums, int *count, MPI_Datatype *type)
{
    int bytes;
    note_callback();
    MPI_Type_size(*type, &bytes);
    for (int i = 0; i < *count; i++)
        ((long *)sums)[i] += ((long *)values)[i];
}

static void own_operator(void)
{
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(add, true, &op);
    prepare();
    MPI_Iallreduce(out, in, LONGS, MPI_LONG, op, MPI_COMM_WORLD, &request);
    MPI_Test(&request, &(int){0}, MPI_STATUS_IGNORE);
    finish(&request);
    CHECK_ALL(in, LONGS, 3);
    check_progress();

    MPI_Allreduce_init(out, in, LONGS, MPI_LONG, op, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        check_progress();
        MPI_Start(&request);
        finish(&request);
        CHECK_ALL(in, LONGS, 3);
    }
    MPI_Request_free(&request);
    MPI_Allreduce(out, in, LONGS, MPI_LONG, op, MPI_COMM_WORLD);
    CHECK_ALL(in, LONGS, 3);
    check_progress();
    MPI_Op_free(&op);
}

static int query(void *state, MPI_Status *status)
{
    (void)state;
    note_callback();
    return MPI_Status_set_cancelled(status, 0);
}

static int release(void *state)
{
    (void)state;
    note_callback();
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)complete;
    return release(state);
}

static void generalized_request(void)
{
    MPI_Request request;
    prepare();
    MPI_Grequest_start(query, release, cancel, NULL, &request);
    MPI_Grequest_complete(request);
    await_naps(CHANCES);
    CHECK_EQUAL(callbacks, 0);
    wait_all(1, &request);
    CHECK_EQUAL(callbacks, 2);
}

static int delete_of_type(MPI_Datatype type, int key, void *value, void *state)
{
    (void)type, (void)key, (void)value;
    return release(state);
}

static int delete_of_comm(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value;
    return release(state);
}

static int copy_of_comm(MPI_Comm comm, int key, void *state, void *value, void *copy, int *flag)
{
    (void)comm, (void)key;
    *(void **)copy = value;
    *flag = true;
    return release(state);
}

/* The last user of each is a message that rank 1 has freed. */
static void attributes_of_freed_objects(void)
{
    int type_key, comm_key;
    MPI_Comm first, comm;
    MPI_Request request, open;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_of_type, &type_key, NULL);
    MPI_Comm_create_keyval(copy_of_comm, delete_of_comm, &comm_key, NULL);
    prepare();
    MPI_Comm_dup(MPI_COMM_WORLD, &first);
    MPI_Comm_set_attr(first, comm_key, NULL);
    MPI_Comm_idup(first, &comm, &request);
    finish(&request);
    MPI_Comm_free(&first);

    MPI_Irecv(NULL, 0, MPI_BYTE, next, 1, MPI_COMM_WORLD, &open);
    /* With or without Wraith, MPICH 5 crashes if the end of a message frees its communicator. */
    int rounds = is_mpich_5() ? 1 : 2;
    for (int frees_comm = 0; frees_comm < rounds; frees_comm++) {
        MPI_Datatype type = vector_of(LONGS / 2, 1, 2, MPI_LONG);
        if (!frees_comm)
            MPI_Type_set_attr(type, type_key, NULL);
        if (rank == BUSY) {
            MPI_Isend(out, 1, type, next, 0, comm, &request);
            MPI_Request_free(&request);
        } else {
            meet();
            MPI_Irecv(in, 1, type, next, 0, comm, &request);
        }
        MPI_Type_free(&type);
        if (frees_comm)
            MPI_Comm_free(&comm);
        if (rank == BUSY)
            meet();
        finish(&request);
        while (callbacks < 3 + frees_comm)
            MPI_Test(&open, &(int){0}, MPI_STATUS_IGNORE);
        barrier();
        check_progress();
    }
    MPI_Send(NULL, 0, MPI_BYTE, next, 1, MPI_COMM_WORLD);
    wait_all(1, &open);
    if (comm != MPI_COMM_NULL)
        MPI_Comm_free(&comm);
    CHECK_EQUAL(callbacks, 4);
    MPI_Type_free_keyval(&type_key);
    MPI_Comm_free_keyval(&comm_key);
}

/* MPICH returns the member itself, which is still in use when the program frees that reference. */
static void contents_of_a_type_with_attributes(void)
{
    int key, integers[3];
    MPI_Datatype member = vector_of(2, 1, 2, MPI_LONG), outer = vector_of(2, 1, 2, member), copy;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, delete_of_type, &key, NULL);
    MPI_Type_set_attr(member, key, NULL);
    prepare();
    MPI_Type_get_contents(outer, 3, 0, 1, integers, NULL, &copy);
    MPI_Type_free(&copy);
    check_progress();
    MPI_Type_dup(member, &copy);
    MPI_Type_free(&member);
    MPI_Type_free(&copy);
    MPI_Type_free(&outer);
    MPI_Type_free_keyval(&key);
    CHECK_EQUAL(callbacks, 1);
    check_progress();
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void on_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    note_callback();
    CHECK_EQUAL(error_class(*code), MPI_ERR_TRUNCATE);
}

static void error_handler(void)
{
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_Comm_create_errhandler(on_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    prepare();
    MPI_Irecv(in, 1, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
    meet();
    MPI_Send(out, 2, MPI_LONG, next, 0, MPI_COMM_WORLD);
    meet();
    await_naps(CHANCES);
    CHECK_EQUAL(callbacks, 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(callbacks, 1);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
}

/* Half of the messages find their receives posted, and the thread meets the rest unexpected. */
static void order_statuses_and_cancellation(void)
{
    enum { MESSAGES = 16, POSTED = 8, SLOT = LONGS / MESSAGES };
    MPI_Request sends[MESSAGES], receives[MESSAGES], unmatched;
    MPI_Status statuses[MESSAGES], status;
    int count, cancelled;
    prepare();
    MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &unmatched);
    for (long i = 0; i < MESSAGES; i++) {
        if (i == POSTED) {
            for (int tag = 0; tag < MESSAGES; tag++)
                MPI_Isend(out, tag % 2 ? SLOT : tag, MPI_LONG, next, tag, MPI_COMM_WORLD,
                          &sends[tag]);
            meet();
            await_naps(CHANCES);
            MPI_Probe(next, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            CHECK_EQUAL(status.MPI_TAG, POSTED);
        }
        MPI_Irecv(in + i * SLOT, SLOT, MPI_LONG, next, MPI_ANY_TAG, MPI_COMM_WORLD, &receives[i]);
    }
    await_naps(CHANCES);
    MPI_Cancel(&unmatched);
    MPI_Wait(&unmatched, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    MPI_Waitall(MESSAGES, receives, statuses);
    for (long i = 0; i < MESSAGES; i++) {
        MPI_Get_count(&statuses[i], MPI_LONG, &count);
        CHECK(statuses[i].MPI_SOURCE == next && statuses[i].MPI_TAG == i);
        CHECK_EQUAL(count, i % 2 ? SLOT : i);
        CHECK_ALL(in + i * SLOT, count, next + 1);
    }
    wait_all(MESSAGES, sends);
}

static void rounding(void)
{
    static double values[LONGS], sums[LONGS];
    MPI_Request request;
    for (int i = 0; i < LONGS; i++)
        values[i] = rank ? DBL_EPSILON / 8 : 1;
    for (int is_persistent = 0; is_persistent < 2; is_persistent++) {
        prepare();
        if (is_persistent)
            MPI_Allreduce_init(values, sums, LONGS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                               MPI_INFO_NULL, &request);
        fesetround(FE_UPWARD);
        if (rank != BUSY)
            meet();
        if (is_persistent)
            MPI_Start(&request);
        else
            MPI_Iallreduce(values, sums, LONGS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        if (rank == BUSY)
            meet();
        finish(&request);
        fesetround(FE_TONEAREST);
        CHECK(sums[0] > 1 && sums[LONGS - 1] > 1);
    }
    MPI_Request_free(&request);
}

static void signals(void)
{
    const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSTOP};
    unsigned long blocked = status_of(progress_thread(), "SigBlk:", 16);
    for (int i = 0; i < LENGTH(faults); i++)
        blocked ^= 1UL << (faults[i] - 1);
    for (int number = 1; number <= SIGRTMAX; number++)
        CHECK(blocked >> (number - 1) & 1 || (number > SIGSYS && number < SIGRTMIN));
}

/* A child that found the lock taken would wait for a thread that it does not have. */
static void forks_while_messages_move(void)
{
    for (int round = 0; round < 10; round++) {
        MPI_Request requests[2];
        int status;
        prepare();
        MPI_Irecv(in, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &requests[1]);
        usleep(100 * round);
        pid_t child = fork();
        if (child == 0) {
            MPI_Comm_rank(MPI_COMM_WORLD, &status);
            _exit(status == rank && !progress_thread() ? 7 : 1);
        }
        waitpid(child, &status, 0);
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
        wait_all(2, requests);
        CHECK_ALL(in, LONGS, next + 1);
    }
    check_progress();
}

static atomic_bool is_over;

static void *ask_for_rank(void *unused)
{
    for (int member; !is_over; usleep(50))
        CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &member) == MPI_SUCCESS && member == rank);
    return unused;
}

/* No thread level allows it but the highest, yet OpenMP programs do it and the libraries let them.
 */
static void other_threads_ask_for_the_rank(void)
{
    pthread_t threads[2];
    prepare();
    for (int i = 0; i < LENGTH(threads); i++)
        pthread_create(&threads[i], NULL, ask_for_rank, NULL);
    for (int round = 0; round < 20; round++)
        check_progress();
    is_over = true;
    for (int i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    check_progress();
}

static void complete_by(int way, MPI_Request requests[2])
{
    MPI_Status statuses[2];
    for (int left = 2, flag = 1, count = 1, indices[2]; left > 0; left -= flag * count) {
        if (way == 0)
            MPI_Wait(&requests[left - 1], statuses);
        if (way == 1)
            MPI_Test(&requests[left - 1], &flag, statuses);
        if (way == 2)
            MPI_Waitall(count = 2, requests, statuses);
        if (way == 3)
            MPI_Testall(count = 2, requests, &flag, statuses);
        if (way == 4)
            MPI_Waitany(2, requests, indices, statuses);
        if (way == 5)
            MPI_Testany(2, requests, indices, &flag, statuses);
        if (way == 6)
            MPI_Waitsome(2, requests, &count, indices, statuses);
        if (way == 7)
            MPI_Testsome(2, requests, &count, indices, statuses);
    }
}

/* It neither takes a completed request for open, nor an inactive one for a completion. */
static void sleeps_when_nothing_is_open(void)
{
    MPI_Request requests[2], kept[2], open;
    prepare();
    MPI_Recv_init(in, 1, MPI_LONG, next, 0, MPI_COMM_WORLD, &kept[0]);
    MPI_Send_init(out, 1, MPI_LONG, next, 0, MPI_COMM_WORLD, &kept[1]);
    MPI_Irecv(NULL, 0, MPI_BYTE, next, 1, MPI_COMM_WORLD, &open);
    for (int way = 0; way < 8; way++) {
        MPI_Irecv(in, 1, MPI_LONG, next, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, 1, MPI_LONG, next, 0, MPI_COMM_WORLD, &requests[1]);
        complete_by(way, requests);
        MPI_Startall(2, kept);
        complete_by(way, kept);
        wait_all(2, requests);
        wait_all(2, kept);
    }
    usleep(300000);
    await_naps(CHANCES);
    meet();
    MPI_Send(NULL, 0, MPI_BYTE, next, 1, MPI_COMM_WORLD);
    wait_all(1, &open);
    await_sleep();
    MPI_Request_free(&kept[0]);
    MPI_Request_free(&kept[1]);
}

/* Open MPI has chores by the clock, which must not pass for traffic. It also replaces the handle of
 * a buffered send that is started again while its message is under way. */
static void sleeps_after_buffered_sends(void)
{
    static char room[3 * sizeof out];
    MPI_Request request;
    prepare();
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend_init(out, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        wait_all(1, &request);
    }
    meet();
    for (int round = 0; round < 2; round++)
        MPI_Recv(in, LONGS, MPI_LONG, next, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
    await_sleep();
}

int main(int argc, char **argv)
{
    main_thread = pthread_self();
    return RUN_CASES(chosen_level(), CASE(sleeps_when_nothing_is_open), CASE(own_operator),
                     CASE(generalized_request), CASE(attributes_of_freed_objects),
                     CASE(contents_of_a_type_with_attributes), CASE(error_handler),
                     CASE(order_statuses_and_cancellation), CASE(rounding), CASE(signals),
                     CASE(forks_while_messages_move), CASE(other_threads_ask_for_the_rank),
                     CASE(sleeps_after_buffered_sends));
}
