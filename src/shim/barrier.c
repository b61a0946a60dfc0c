/* A blocking collective matches no nonblocking one, so all ranks must make the same choice. It is
 * an attribute of the communicator, which changes only in collective calls on that. */
#include "shim/barrier.h"

#include "shim/waiting.h"
#include "shim/world.h"
#include "util/log.h"
#include "win/native_win.h"
#include "win/sync_msg.h"

#include <stdlib.h>

/* A gate costs about a barrier, and a request that it keeps from the ghost saves fifty. */
enum {
    MISSES_FOR_GATES = 4,
    SERVED_FOR_GATES = 16,
    GATES_PER_SIGN = 32,
    GATES_AFTER_BARRIER = 2,
    FIRST_GATES = 8,
    MOST_CALLS_UNGATED = 256
};

/* The root passes its notices one by one. */
enum { LARGEST_GATE_WITH_ROOT = 256 };

/* The attribute. It is the same on all ranks, and stays until the communicator goes, since a
 * barrier may be called while the library walks the attributes. */
struct serving {
    struct rank_map *rank_map;
    bool is_on;
    bool has_threads; /* some rank has MPI_THREAD_MULTIPLE */
    unsigned served;  /* by this rank before the last MPI_Barrier; only this differs */
    int gates_left;
    int ungated, patience; /* calls of MPI_Allreduce since the last barrier, and until the next */
};

static atomic_int keyval = MPI_KEYVAL_INVALID;
static atomic_int wanted_gates; /* by this rank, at its next barrier */

static int forget(MPI_Comm comm, int key, void *serving, void *state)
{
    (void)comm, (void)key, (void)state;
    rank_map_release(((struct serving *)serving)->rank_map);
    free(serving);
    return MPI_SUCCESS;
}

static struct serving *look_up(MPI_Comm comm, int *error)
{
    struct serving *serving = NULL;
    int found = false;
    if (keyval != MPI_KEYVAL_INVALID && comm != MPI_COMM_NULL)
        *error = PMPI_Comm_get_attr(comm, keyval, &serving, &found);
    return found ? serving : NULL;
}

/* Returns NULL unless the communicator's barriers serve. */
static struct serving *find(MPI_Comm comm, int *error)
{
    struct serving *serving = look_up(comm, error);
    return serving && serving->is_on ? serving : NULL;
}

void barrier_begin_serving(MPI_Comm comm, const struct window *window)
{
    global_lock();
    int made = keyval;
    if (made == MPI_KEYVAL_INVALID)
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &made, NULL);
    keyval = made;
    global_unlock();
    struct serving *serving = look_up(comm, &(int){0});
    if (!serving) {
        serving = allocate_or_die(1, sizeof *serving);
        *serving = (struct serving){
            .rank_map = rank_map_hold(window->rank_map), .gates_left = FIRST_GATES, .patience = 1};
        PMPI_Comm_set_attr(comm, keyval, serving);
    }
    serving->is_on = true;
    serving->has_threads |= target_table_most(&window->target_table, COLUMN_THREADED) != 0;
}

void barrier_stop(void)
{
    int made = atomic_exchange(&keyval, MPI_KEYVAL_INVALID);
    if (made != MPI_KEYVAL_INVALID)
        PMPI_Comm_free_keyval(&made);
}

/* Returns the key of a window with these ranks that should get a native one, or 0. */
static int take_wish(const struct rank_map *rank_map)
{
    const struct window *window = rank_origin.native.wished;
    return window && window->rank_map == rank_map &&
                   native_rma_take_wish(&rank_origin.native, window)
               ? native_win_key(window)
               : 0;
}

static void grant_wish(const struct rank_map *rank_map, int key)
{
    for (size_t i = 0; i < window_table.capacity; i++) {
        struct window *window = window_table.entries[i].value;
        if (window && window->rank_map == rank_map && native_win_key(window) == key) {
            native_win_make(window);
            return;
        }
    }
}

struct findings {
    int windows, wish, gates;
};

enum { FINDINGS = sizeof(struct findings) / sizeof(int) };

/* MPICH's nonblocking collectives take three times as long. Two ranks with one thread each come to
 * their common barriers in the same order, so one tag serves all communicators. */
static int disseminate(MPI_Comm comm, const struct rank_map *rank_map, struct findings *most,
                       const char *function)
{
    int rank, error = PMPI_Comm_rank(comm, &rank);
    for (int64_t distance = 1, size = rank_map->size; distance < size && !error; distance *= 2) {
        int to = job.processes[rank_map->processes[(rank + distance) % size]].rank;
        int from = job.processes[rank_map->processes[(rank - distance + size) % size]].rank;
        struct findings theirs;
        MPI_Request sending, receiving;
        PMPI_Isend(most, FINDINGS, MPI_INT, to, SYNC_TAG_OF_BARRIERS, job.users, &sending);
        PMPI_Irecv(&theirs, FINDINGS, MPI_INT, from, SYNC_TAG_OF_BARRIERS, job.users, &receiving);
        error = waiting_complete(&sending, MPI_STATUS_IGNORE, function);
        error = error ? error : waiting_complete(&receiving, MPI_STATUS_IGNORE, function);
        *most = (struct findings){(int)larger(most->windows, theirs.windows),
                                  (int)larger(most->wish, theirs.wish),
                                  (int)larger(most->gates, theirs.gates)};
    }
    return error;
}

static int reduce(MPI_Comm comm, struct findings *most, const char *function)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int error = PMPI_Iallreduce(MPI_IN_PLACE, most, FINDINGS, MPI_INT, MPI_MAX, comm, &request);
    return error ? error : waiting_complete(&request, MPI_STATUS_IGNORE, function);
}

static int serve_in_barrier(MPI_Comm comm, struct serving *serving, const char *function)
{
    const struct rank_map *rank_map = serving->rank_map;
    struct findings most = {rank_server.windows, LOCKED(take_wish(rank_map)),
                            wanted_gates ? atomic_exchange(&wanted_gates, 0) : 0};
    int error = serving->has_threads ? reduce(comm, &most, function)
                                     : disseminate(comm, rank_map, &most, function);
    serving->ungated = 0;
    serving->gates_left = (int)larger(serving->gates_left, most.gates);
    /* No window of a rank under MPI_THREAD_MULTIPLE is wished for, so we need no global lock. */
    if (!error && most.wish)
        grant_wish(rank_map, most.wish);
    serving->is_on = most.windows > 0;
    return error;
}

int MPI_Barrier(MPI_Comm comm)
{
    ENTER_MPI;
    comm = world_inward(comm);
    int error = MPI_SUCCESS;
    struct serving *serving = find(comm, &error);
    if (error)
        return error;
    if (!serving) {
        rank_before_blocking_call();
        return PMPI_Barrier(comm);
    }
    /* A rank that has served in other waits may soon be needed in a collective. */
    if (rank_server.served - serving->served > SERVED_FOR_GATES && !wanted_gates)
        wanted_gates = GATES_AFTER_BARRIER;
    serving->served = rank_server.served;
    return serve_in_barrier(comm, serving, __func__);
}

static uint32_t count_misses(void)
{
    return rank_server.windows ? rank_server.presence->misses : 0;
}

struct gate gate_before_allreduce(MPI_Comm comm, MPI_Count count)
{
    struct serving *serving = count > 0 ? find(comm, &(int){0}) : NULL;
    if (!serving)
        return (struct gate){0};
    /* Without one now and then, the ranks of a program that has no barrier could never agree. */
    if (serving->gates_left > 0) {
        serving->gates_left--;
    } else if (++serving->ungated > serving->patience) {
        serving->patience = (int)smaller(2 * (int64_t)serving->patience, MOST_CALLS_UNGATED);
    } else {
        return (struct gate){true, count_misses()};
    }
    unsigned served = rank_server.served;
    serve_in_barrier(comm, serving, "MPI_Allreduce");
    if (rank_server.served != served)
        wanted_gates = GATES_PER_SIGN;
    return (struct gate){0};
}

/* A rank waits only for those whose data it needs, and the others may go ahead. So notices have a
 * tag of their own. It does not matter which call one is from, unless threads could take each
 * other's. */
static void pass_notice(const struct rank_map *rank_map, int peer, bool receives,
                        const char *function)
{
    int user = job.processes[rank_map->processes[peer]].rank;
    MPI_Request request = MPI_REQUEST_NULL;
    if (receives) {
        PMPI_Irecv(NULL, 0, MPI_BYTE, user, SYNC_TAG_OF_NOTICES, job.users, &request);
        waiting_complete(&request, MPI_STATUS_IGNORE, function);
    } else {
        PMPI_Isend(NULL, 0, MPI_BYTE, user, SYNC_TAG_OF_NOTICES, job.users, &request);
        PMPI_Request_free(&request);
    }
}

static struct gate gate_with_root(MPI_Comm comm, struct serving *serving, int root, bool to_root)
{
    if (!serving || serving->has_threads || serving->rank_map->size > LARGEST_GATE_WITH_ROOT ||
        root < 0 || root >= serving->rank_map->size)
        return (struct gate){0};
    if (serving->gates_left == 0)
        return (struct gate){true, count_misses()};
    serving->gates_left--;
    unsigned served = rank_server.served;
    const char *function = to_root ? "MPI_Reduce" : "MPI_Bcast";
    int rank;
    PMPI_Comm_rank(comm, &rank);
    if (rank != root)
        pass_notice(serving->rank_map, root, !to_root, function);
    for (int peer = 0; rank == root && peer < serving->rank_map->size; peer++)
        if (peer != root)
            pass_notice(serving->rank_map, peer, to_root, function);
    if (rank_server.served != served)
        wanted_gates = GATES_PER_SIGN;
    return (struct gate){0};
}

struct gate gate_before_reduce(MPI_Comm comm, MPI_Count count, int root)
{
    return gate_with_root(comm, count > 0 ? find(comm, &(int){0}) : NULL, root, true);
}

/* The ranks may give different counts and types, but agree on whether there is any data. */
struct gate gate_before_bcast(MPI_Comm comm, MPI_Count count, MPI_Datatype type, int root)
{
    struct serving *serving = count > 0 && type != MPI_DATATYPE_NULL ? find(comm, &(int){0}) : NULL;
    int size = 0;
    if (serving)
        PMPI_Type_size(type, &size);
    return gate_with_root(comm, size != 0 ? serving : NULL, root, false);
}

void gate_leave(const struct gate *gate)
{
    if (gate->is_open && rank_server.windows && count_misses() - gate->misses >= MISSES_FOR_GATES)
        wanted_gates = GATES_PER_SIGN;
}
