#include "shim/gate.h"

#include "shim/barrier.h"
#include "shim/waiting.h"
#include "win/sync_msg.h"

/* A gate costs about a barrier, and a request that it keeps from the ghost saves fifty. */
enum { MISSES_FOR_GATES = 4, GATES_PER_SIGN = 32, MOST_CALLS_UNGATED = 256 };

/* The root passes its notices one by one. */
enum { LARGEST_GATE_WITH_ROOT = 256 };

static uint32_t count_misses(void)
{
    return rank_server.windows ? rank_server.presence->misses : 0;
}

static struct gate after_waiting(unsigned served_before)
{
    if (rank_server.served != served_before)
        barrier_want_gates(GATES_PER_SIGN);
    return (struct gate){0};
}

struct gate gate_before_allreduce(MPI_Comm comm, MPI_Count count)
{
    struct serving *serving = count > 0 ? barrier_find(comm, &(int){0}) : NULL;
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
    barrier_serve(comm, serving, "MPI_Allreduce");
    return after_waiting(served);
}

/* A rank waits only for those whose data it needs, and the others may go ahead. So notices have a
 * tag of their own. It does not matter which call one is from, unless threads could take each
 * other's. */
static void pass_notice(const struct rank_map *rank_map, int peer, bool receives,
                        const char *function)
{
    int user = job.processes[rank_map->processes[peer]].rank;
    MPI_Request request = MPI_REQUEST_NULL;
    if (receives)
        PMPI_Irecv(NULL, 0, MPI_BYTE, user, SYNC_TAG_OF_NOTICES, job.users, &request);
    else
        PMPI_Isend(NULL, 0, MPI_BYTE, user, SYNC_TAG_OF_NOTICES, job.users, &request);
    /* A notice that had not left might hold its receiver up for as long as we then compute. */
    waiting_complete(&request, MPI_STATUS_IGNORE, function);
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
    return after_waiting(served);
}

struct gate gate_before_reduce(MPI_Comm comm, MPI_Count count, int root)
{
    return gate_with_root(comm, count > 0 ? barrier_find(comm, &(int){0}) : NULL, root, true);
}

/* The ranks may give different counts and types, but agree on whether there is any data. */
struct gate gate_before_bcast(MPI_Comm comm, MPI_Count count, MPI_Datatype type, int root)
{
    struct serving *serving =
        count > 0 && type != MPI_DATATYPE_NULL ? barrier_find(comm, &(int){0}) : NULL;
    int size = 0;
    if (serving)
        PMPI_Type_size(type, &size);
    return gate_with_root(comm, size != 0 ? serving : NULL, root, false);
}

void gate_leave(const struct gate *gate)
{
    if (gate->is_open && rank_server.windows && count_misses() - gate->misses >= MISSES_FOR_GATES)
        barrier_want_gates(GATES_PER_SIGN);
}
