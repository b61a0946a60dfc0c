#include "win/native_win.h"

#include "job/native.h"
#include "job/progress.h"
#include "job/settings.h"
#include "job/window_comm.h"
#include "memory/mappings.h"
#include "thread/demand.h"
#include "thread/first_pause.h"
#include "thread/native_lock.h"
#include "util/log.h"
#include "win/sync_msg.h"

#include <stdlib.h>

/* Each takes one of MPICH's 2,000 contexts from the program. */
enum { MOST_OPEN = 128 };

/* About what a batch holds. */
enum { COMBINED_BYTES_PER_WISH = 8192 };

enum { TRIALS = 3, ROUND_TRIPS_OF_TRIAL = 10 };
#define LEAST_TRIAL (100 * MICROSECOND)

static struct {
    MPI_Comm ranks; /* returns its errors */
    MPI_Group group;
    enum network network;
    int open;
    bool is_in_demand;
} natives;

void native_win_start(void)
{
    natives.network = NETWORK_UNUSED;
    natives.ranks = MPI_COMM_NULL;
    if (job.nodes == 1 || job.ranks == job.size)
        return;
    global_unlock();
    WAIT_FOR_CALL(WAIT_FOR_START, PMPI_Comm_idup, job.users, &natives.ranks);
    global_lock();
    PMPI_Comm_set_errhandler(natives.ranks, MPI_ERRORS_RETURN);
    PMPI_Comm_group(natives.ranks, &natives.group);
    natives.network = settings.native_rma ? NETWORK_UNTRIED : NETWORK_UNUSED;
}

enum network native_win_network(void)
{
    /* The thread serves what the network leaves to the target. */
    return stats.thread.state == THREAD_ON ? natives.network : NETWORK_UNUSED;
}

/* The library's blocking calls would take a time slice for each step if ranks share cores. */
enum native_demand native_win_demand(void)
{
    return job.is_crowded         ? NATIVE_UNWANTED
           : natives.is_in_demand ? NATIVE_EXPECTED
                                  : NATIVE_UNEXPECTED;
}

/* The program may have freed its communicator, and should not hear of our errors. Only threads need
 * the program's `parent`, which tells their calls apart. */
static int make_comm(const struct window *window, MPI_Comm parent, MPI_Comm *comm)
{
    if (target_table_most(&window->target_table, COLUMN_THREADED))
        return PMPI_Comm_split(parent, 0, window->rank, comm);
    MPI_Group group;
    int *ranks = allocate_or_die(window->size, sizeof *ranks);
    for (int rank = 0; rank < window->size; rank++)
        ranks[rank] = window_world_rank(window, rank);
    PMPI_Group_incl(natives.group, window->size, ranks, &group);
    free(ranks);
    int error = PMPI_Comm_create_group(natives.ranks, group, native_win_key(window), comm);
    PMPI_Group_free(&group);
    return error;
}

/* MPICH 4.0 needs the base on a page. Returns whether the window is of any use. */
static bool create(const struct window *window, MPI_Comm parent, void *memory, int64_t size,
                   MPI_Win *win)
{
    MPI_Comm comm;
    int64_t shift = size > 0 ? (intptr_t)memory % arena_page() : 0;
    int *model, found;
    if (make_comm(window, parent, &comm))
        return false;
    PMPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int error = PMPI_Win_create((void *)((intptr_t)memory - shift), size + shift, 1, MPI_INFO_NULL,
                                comm, win);
    window_comm_release(comm, error ? MPI_WIN_NULL : *win);
    if (error)
        return false;
    PMPI_Win_get_attr(*win, MPI_WIN_MODEL, &model, &found);
    PMPI_Win_lock_all(MPI_MODE_NOCHECK, *win);
    return found && *model == MPI_WIN_UNIFIED;
}

/* After a failure no rank knows which others have one to free. */
static MPI_Win create_everywhere(struct window *window, MPI_Comm parent, void *memory, int64_t size)
{
    MPI_Win win = MPI_WIN_NULL;
    if (!sync_maximum(window, !UNLOCKED(create(window, parent, memory, size, &win)),
                      "MPI_Win_create"))
        return win;
    natives.network = NETWORK_UNUSED;
    if (settings.verbose && window->rank == 0)
        log_message(
            "the MPI library cannot make a window of its own, so it gets no puts or gets.%s",
            native.is_open_mpi ? " See that Open MPI's parameter osc allows a component for this "
                                 "network, such as ucx or pt2pt."
                               : "");
    return MPI_WIN_NULL;
}

static void destroy(MPI_Win *win)
{
    global_unlock();
    PMPI_Win_unlock_all(*win);
    window_comm_free_window(win);
    global_lock();
}

static void signal_to(const struct window *window, int rank)
{
    struct sync_msg msg = sync_msg_send(window, rank, SYNC_POSTED);
    sync_msg_await(window, 1, &msg, "MPI_Win_create");
}

static void await_signal(const struct window *window, int rank)
{
    struct sync_msg msg = sync_msg_expect(window, rank, SYNC_POSTED);
    sync_msg_await(window, 1, &msg, "MPI_Win_create");
}

static void put_on_each_signal(const struct window *window, MPI_Win win, int target)
{
    for (int trial = 1; trial <= 2 * TRIALS; trial++) {
        await_signal(window, target);
        global_unlock();
        PMPI_Put(&trial, 1, MPI_INT, target, 0, 1, MPI_INT, win);
        PMPI_Win_flush(target, win);
        global_lock();
        signal_to(window, target);
    }
}

/* The first trials make the connection and time it. In the rest we keep out of MPI. */
static bool sees_a_put_unaided(const struct window *window, const atomic_int *word)
{
    bool seen = false;
    int64_t round_trip = INT64_MAX;
    for (int trial = 1; trial <= 2 * TRIALS; trial++) {
        int64_t start = clock_now();
        signal_to(window, 0);
        bool is_fair = trial > TRIALS && *word != trial;
        /* Each is longer, in case the origin has lost its core. */
        int64_t limit =
            is_fair ? (LEAST_TRIAL << 2 * (trial - TRIALS - 1)) + ROUND_TRIPS_OF_TRIAL * round_trip
                    : 0;
        for (struct wait wait = {0}; is_fair && !seen && clock_now() - start < limit;) {
            bool has_come = *word == trial;
            is_fair = native_lock.depth + native_lock.others <= 1;
            seen = has_come && is_fair;
            wait_back_off(&wait);
        }
        await_signal(window, 0);
        round_trip = smaller(round_trip, clock_now() - start);
    }
    return seen;
}

/* Rank 0 puts to the first rank of another node. */
static enum network try_network(struct window *window, MPI_Comm parent)
{
    int target = 1;
    while (job_on_one_node(window_process(window, 0), window_process(window, target)))
        target++;
    atomic_int *word = aligned_alloc(arena_page(), arena_page());
    if (!word)
        log_fatal("out of memory for one page");
    *word = 0;
    MPI_Win win = create_everywhere(window, parent, word, sizeof *word);
    bool unaided = false;
    if (win == MPI_WIN_NULL) {
        free(word);
        return NETWORK_UNUSED;
    }
    if (window->rank == 0)
        put_on_each_signal(window, win, target);
    else if (window->rank == target)
        unaided = sees_a_put_unaided(window, word);
    unaided = sync_maximum(window, unaided, "MPI_Win_create");
    destroy(&win);
    free(word);
    if (settings.verbose && window->rank == 0)
        log_message("the MPI library's puts between nodes %s.",
                    unaided ? "need no help from their target" : "need their target's help");
    return natives.network = unaided ? NETWORK_UNAIDED : NETWORK_AIDED;
}

/* The library would crash on memory that is missing, and may need the progress thread. */
static bool can_have_one(const struct window *window)
{
    int64_t base = (intptr_t)window->base;
    return natives.open < MOST_OPEN && natives.network != NETWORK_UNUSED &&
           (window->network == NETWORK_UNAIDED || !first_pause_has_come()) &&
           (window->control->memory.offset != NOT_IN_ARENA ||
            mappings_allow(base, base + window->bytes, true));
}

static void make(struct window *window, MPI_Comm parent)
{
    if (!sync_maximum(window, !can_have_one(window), "MPI_Win_create"))
        window->native = create_everywhere(window, parent, window->base, window->bytes);
    if (window->native == MPI_WIN_NULL) {
        window->network = NETWORK_UNUSED;
        return;
    }
    natives.open++;
    window->control->has_native = true;
    demand_add(&demand.windows, 1);
}

void native_win_make_if_due(struct window *window, MPI_Comm comm)
{
    const struct target_table *table = &window->target_table;
    window->network = (enum network)target_table_least(table, COLUMN_NETWORK);
    if (window->network == NETWORK_UNTRIED)
        window->network = try_network(window, comm);
    /* Another thread might free the window while we are in a barrier. */
    if (window->network == NETWORK_AIDED && target_table_most(table, COLUMN_THREADED))
        window->network = NETWORK_UNUSED;
    if (window->network == NETWORK_UNAIDED ||
        (window->network == NETWORK_AIDED &&
         target_table_most(table, COLUMN_DEMAND) == NATIVE_EXPECTED))
        make(window, comm);
}

void native_win_make(struct window *window)
{
    bool must_wait = native.queues_new_comms && demand.has_duplicated && demand.requests > 0;
    if (sync_maximum(window, must_wait, "MPI_Barrier or MPI_Win_fence")) {
        window->native_wishes = 0;
        return;
    }
    make(window, MPI_COMM_NULL);
}

void native_win_free(struct window *window)
{
    if (window->network == NETWORK_AIDED)
        natives.is_in_demand =
            window->native_wishes + window->combined_bytes / COMBINED_BYTES_PER_WISH >=
            NATIVE_WISHES;
    if (window->native == MPI_WIN_NULL)
        return;
    destroy(&window->native);
    natives.open--;
    demand_add(&demand.windows, -1);
}

static int64_t turn_of(const struct window *window)
{
    return (int64_t)window_process(window, 0) << 32 | native_win_key(window);
}

/* Every rank goes through them in the same order. */
void native_win_stop(void)
{
    while (natives.open > 0) {
        struct window *first = NULL;
        for (size_t i = 0; i < window_table.capacity; i++) {
            struct window *window = window_table.entries[i].value;
            if (window && window->native != MPI_WIN_NULL &&
                (!first || turn_of(window) < turn_of(first)))
                first = window;
        }
        if (!first)
            break;
        native_win_free(first);
    }
    if (natives.ranks == MPI_COMM_NULL)
        return;
    PMPI_Group_free(&natives.group);
    PMPI_Comm_free(&natives.ranks);
}
