/* A blocking collective matches no nonblocking one, so all ranks must make the same choice. It is
 * an attribute of the communicator, which changes only in collective calls on that. */
#include "shim/barrier.h"

#include "shim/waiting.h"
#include "shim/world.h"
#include "util/log.h"
#include "win/native_win.h"
#include "win/sync_msg.h"

#include <stdlib.h>

enum { SERVED_FOR_GATES = 16, GATES_AFTER_BARRIER = 2, FIRST_GATES = 8 };

static atomic_int keyval = MPI_KEYVAL_INVALID;
static atomic_int wanted_gates; /* by this rank, at its next barrier */

static int forget(MPI_Comm comm, int key, void *serving, void *state)
{
    (void)comm, (void)key, (void)state;
    rank_map_release(((struct serving *)serving)->rank_map);
    free(serving);
    return MPI_SUCCESS;
}

void barrier_want_gates(int count)
{
    wanted_gates = count;
}

static struct serving *look_up(MPI_Comm comm, int *error)
{
    struct serving *serving = NULL;
    int found = false;
    if (keyval != MPI_KEYVAL_INVALID && comm != MPI_COMM_NULL)
        *error = PMPI_Comm_get_attr(comm, keyval, &serving, &found);
    return found ? serving : NULL;
}

struct serving *barrier_find(MPI_Comm comm, int *error)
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

int barrier_serve(MPI_Comm comm, struct serving *serving, const char *function)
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
    struct serving *serving = barrier_find(comm, &error);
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
    return barrier_serve(comm, serving, __func__);
}
