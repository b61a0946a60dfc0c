#include "win/create.h"

#include "job/job.h"
#include "job/progress.h"
#include "job/settings.h"
#include "memory/arena.h"
#include "memory/headroom.h"
#include "memory/numa.h"
#include "target/attachment.h"
#include "target/stripes.h"
#include "util/base.h"
#include "util/info.h"
#include "util/log.h"
#include "win/counter_array.h"
#include "win/handle.h"
#include "win/native_win.h"
#include "win/sync_msg.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* More than any host has, and small enough to add up. */
#define LARGEST_PART (INT64_C(1) << 61)

/* Placing the parts of a smaller shared window would take longer than the rest of making it. */
#define LEAST_PLACED (256 * KIB)

/* In place of an error class: the rank's host might not have room for all the parts there. */
enum { TIGHT = INT_MAX / 2 };

struct map window_table;

int window_check_size_and_unit(const struct window_args *args)
{
    if (args->size < 0)
        return FAIL(MPI_ERR_SIZE, "the size %" PRId64 " is negative", args->size);
    if (args->unit <= 0)
        return FAIL(MPI_ERR_DISP, "the displacement unit %" PRId64 " is not positive", args->unit);
    return MPI_SUCCESS;
}

static int check_args(const struct window_args *args)
{
    int error = window_check_size_and_unit(args);
    if (!error && args->flavour == MPI_WIN_FLAVOR_CREATE && args->size > 0 && !args->base)
        return FAIL(MPI_ERR_ARG, "the base of a window of %" PRId64 " bytes is NULL", args->size);
    return error;
}

static int64_t alignment_of(const struct window_args *args)
{
    return clamp(info_alignment(args->info), arena_page(), LARGEST_PART);
}

/* A window may stay sparse, so a shortage is refused only to a program that can then ask for less.
 * For any other, a refusal would be the certain end of a job that might have run. */
static int admit(const struct window_args *args, int64_t total)
{
    MPI_Errhandler handler;
    PMPI_Comm_get_errhandler(args->comm, &handler);
    bool hopeful = error_handler_is_fatal(handler);
    PMPI_Errhandler_free(&handler);
    return LOCKED(arena_admit(args->size, total, hopeful));
}

/* What ranks tell each other of the memory that they want, where the target table is not enough. */
struct claim {
    int64_t size;
    int64_t alignment;
    int64_t offset; /* rank 0's in a shared window: of the whole, in its arena */
    int host;
    int error;
    bool apart;
};

static int exchange_claims(const struct window *window, MPI_Comm comm, struct claim *claims,
                           int error)
{
    claims[window->rank].error = error;
    wait_allgather(MPI_IN_PLACE, claims, sizeof *claims, comm);
    for (int i = 0; i < window->size; i++)
        if (claims[i].error)
            return error_share(comm, i, claims[i].error, error);
    return MPI_SUCCESS;
}

/* Parts that each fit their host may not fit it together. */
static int admit_together(const struct window *window, const struct window_args *args, int error)
{
    struct claim *claims = allocate_or_die(window->size, sizeof *claims);
    claims[window->rank].size = args->size;
    claims[window->rank].host = job.host_leader;
    error = exchange_claims(window, args->comm, claims, error);
    int64_t total = 0;
    for (int i = 0; i < window->size && !error; i++)
        total += claims[i].host == job.host_leader ? claims[i].size : 0;
    if (!error)
        error = exchange_claims(window, args->comm, claims, admit(args, total));
    free(claims);
    return error;
}

/* Notes each rank's offset from the start in its region, for a block that starts where rank 0's
 * claim says. Returns the size of the block, which is the same wherever it starts. */
static int64_t line_up(struct window *window, const struct claim *claims)
{
    bool apart = true;
    int64_t alignment = arena_page(), total = 0;
    for (int i = 0; i < window->size; i++) {
        apart &= claims[i].apart;
        alignment = larger(alignment, claims[i].alignment);
    }
    int64_t gap = round_up(claims[0].offset, alignment) - claims[0].offset;
    for (int i = 0; i < window->size; i++) {
        window_neighbour(window, i)->region.base = gap + total;
        int64_t size = smaller(claims[i].size, LARGEST_PART);
        total = smaller(total + (apart ? round_up(size, alignment) : size), LARGEST_PART);
    }
    return total > 0 ? total + alignment - arena_page() : 0;
}

/* A shared window is one block of rank 0's arena. Each rank chooses where its own part lands. */
static int share_memory(struct window *window, const struct window_args *args, int error,
                        struct span *mine)
{
    struct claim *claims = allocate_or_die(window->size, sizeof *claims);
    claims[window->rank].size = args->size;
    claims[window->rank].alignment = smaller(alignment_of(args), ARENA_ALIGNMENT);
    claims[window->rank].apart = info_is(args->info, "alloc_shared_noncontig", "true");
    error = exchange_claims(window, args->comm, claims, error);
    int64_t total = error ? 0 : line_up(window, claims);
    if (total > 0) {
        error = LOCKED(headroom_is_ample(total)) ? MPI_SUCCESS : admit(args, total);
        if (window->rank == 0 && !error) {
            error = LOCKED(arena_take(total, window->size > 1, &claims[0].offset, &(void *){0}));
            window->shared = (struct span){0, error ? 0 : total, claims[0].offset};
        }
        error = exchange_claims(window, args->comm, claims, error);
    }
    if (total > 0 && !error) {
        line_up(window, claims);
        int holder = window_process(window, 0);
        int64_t start = window_neighbour(window, window->rank)->region.base;
        global_lock();
        char *whole = view_reach(holder, claims[0].offset, total);
        if (window->rank > 0 && total >= LEAST_PLACED)
            numa_adopt(holder, claims[0].offset + start, args->size);
        global_unlock();
        error = whole ? MPI_SUCCESS : MPI_ERR_NO_MEM;
        window->shared = (struct span){(intptr_t)whole, total, claims[0].offset};
        *mine = (struct span){(intptr_t)whole + start, args->size, claims[0].offset + start};
    }
    free(claims);
    return error;
}

/* Whether any origin might need more than its own loads and stores. */
static bool needs_service(const struct window *window)
{
    return !rank_map_is_one_node(window->rank_map) ||
           (window->size > 1 && (window->flavour == MPI_WIN_FLAVOR_CREATE ||
                                 window->flavour == MPI_WIN_FLAVOR_DYNAMIC));
}

/* Makes our control page and, in an allocated window, the memory that follows it. */
static int make_part(struct window *window, const struct window_args *args, struct span memory)
{
    bool allocating = args->flavour == MPI_WIN_FLAVOR_ALLOCATE && args->size > 0;
    int64_t alignment = allocating ? alignment_of(args) : arena_page();
    window->block.size = alignment + (allocating ? smaller(args->size, LARGEST_PART) : 0);
    /* The MPI libraries give such a window shared memory, which a forked child goes on sharing. */
    bool shared = allocating && window->rank_map->near_count > 1;
    int error = arena_take(window->block.size, shared, &window->block.offset, &window->control);
    if (error)
        return error;
    int64_t start = (intptr_t)window->control, gap = round_up(start + 1, alignment) - start;
    if (allocating)
        memory = (struct span){start + gap, args->size, window->block.offset + gap};
    else if (args->flavour == MPI_WIN_FLAVOR_CREATE)
        memory.offset = view_offset_of(args->base, args->size);

    window->control->seal = control_seal(window->block.offset);
    window->control->memory = memory;
    window->control->owner = job.self;
    window->control->holder =
        args->flavour == MPI_WIN_FLAVOR_SHARED ? window_process(window, 0) : job.self;
    window->control->dynamic = args->flavour == MPI_WIN_FLAVOR_DYNAMIC;
    window->control->lists_attachments = settings.verbose;
    window->control->unordered = window->hints.unordered;
    if (settings.ranks_serve && needs_service(window))
        presence_locate(&window->control->presence);
    window->base = args->size > 0 ? (void *)memory.address : args->base;
    window->tag = sync_msg_take_tags();
    return window->tag < 0 ? FAIL(MPI_ERR_OTHER, "too many windows are open")
                           : stripes_locate(&window->control->stripes);
}

static int make_handle(struct window *window, const struct window_args *args)
{
    MPI_Info info = hints_for_native(args->info);
    int error = handle_make(window->unit, info, &window->handle);
    if (info != MPI_INFO_NULL)
        PMPI_Info_free(&info);
    if (!error)
        return MPI_SUCCESS;
    window->handle = MPI_WIN_NULL;
    PMPI_Error_class(error, &error);
    return FAIL(error,
                "the MPI library refuses the info, or has no handle left for another window");
}

/* The program may have given the MPI library addresses in our neighbours' arenas. We could be
 * computing by the time that their pages go back to the kernel, and would keep them pinned. */
static void deregister_neighbours(const struct window *window)
{
    if (window->rank > 0 && window->shared.size > 0)
        view_deregister((void *)window->shared.address, window->shared.size);
    for (int i = 0; window->queried && !window->shared.size && i < window->rank_map->near_count;
         i++) {
        int rank = window->rank_map->near_ranks[i];
        const struct region *region = &window_neighbour(window, rank)->region;
        if (rank != window->rank && region->control && !region->pid)
            view_deregister((void *)region->base,
                            target_table_read(&window->target_table, rank, COLUMN_SIZE));
    }
}

static void free_collectives(struct window *window)
{
    const struct coll_state *state = &window->control->coll_state;
    for (int i = 0; i < ROUNDS; i++)
        window_free_block(&window->contributions[i]);
    stats_tables(-state->plan_size);
    window_free_block(&(struct arena_block){state->plan, state->plan_size});
}

/* Releases all but the handle. */
static void dismantle(struct window *window)
{
    global_lock();
    if (window->tag > 0)
        sync_msg_give_tags(window->tag);
    if (window->control) {
        window->control->seal = 0;
        attachment_clear(window->control);
        counters_clear(window);
        if (window->rounds > 0)
            free_collectives(window);
        arena_free(window->block.offset, window->block.size);
    }
    if (window->rank == 0 && window->shared.size > 0) {
        if (window->size > 1 && window->shared.size >= LEAST_PLACED)
            numa_adopt(job.self, window->shared.offset, window->shared.size);
        arena_free(window->shared.offset, window->shared.size);
    }
    global_unlock();
    stats_tables(-window->size * (int64_t)sizeof *window->targets);
    rank_map_release(window->rank_map);
    target_table_release(&window->target_table);
    free(window->neighbours);
    free(window->targets);
    free(window);
}

static bool may_overlap_another(const struct window_args *args)
{
    uintptr_t low = (uintptr_t)args->base, high = low + args->size;
    for (size_t i = 0; args->flavour == MPI_WIN_FLAVOR_CREATE && i < window_table.capacity; i++) {
        const struct window *other = window_table.entries[i].value;
        if (other && low < (uintptr_t)other->base + other->bytes && (uintptr_t)other->base < high)
            return true;
    }
    return args->flavour == MPI_WIN_FLAVOR_DYNAMIC;
}

static int exchange_parts(struct window *window, const struct window_args *args, bool tight,
                          int error)
{
    bool may_go_native = !error && window->control->presence &&
                         !rank_map_is_one_node(window->rank_map) &&
                         args->flavour != MPI_WIN_FLAVOR_DYNAMIC;
    int64_t mine[COLUMNS] = {
        [COLUMN_SIZE] = args->size,
        [COLUMN_UNIT] = args->unit,
        [COLUMN_CONTROL] = window->block.offset / CONTROL_SIZE,
        [COLUMN_TAG] = window->tag,
        [COLUMN_MAPPED] = !error && window->control->memory.offset != NOT_IN_ARENA,
        [COLUMN_SERVES] = !error && window->control->presence,
        [COLUMN_NETWORK] = may_go_native ? LOCKED(native_win_network()) : NETWORK_UNUSED,
        [COLUMN_DEMAND] = LOCKED(native_win_demand()),
        [COLUMN_SHIFT] =
            may_go_native && args->size > 0 ? (intptr_t)window->base % arena_page() : 0,
        [COLUMN_THREADED] = global_lock_needed,
        [COLUMN_ALIASED] = LOCKED(may_overlap_another(args)),
    };
    atomic_thread_fence(memory_order_seq_cst);
    int culprit, verdict = !error && tight ? TIGHT : error;
    int first = target_table_exchange(&window->target_table, args->comm, mine, verdict, &culprit);
    if (first != TIGHT)
        return first ? error_share(args->comm, culprit, first, error) : MPI_SUCCESS;
    error = admit_together(window, args, error);
    return error ? error : exchange_parts(window, args, false, MPI_SUCCESS);
}

static struct window *describe(const struct window_args *args, struct rank_map *rank_map)
{
    struct window *window = allocate_or_die(1, sizeof *window);
    window->handle = window->native = MPI_WIN_NULL;
    window->origin = args->origin;
    window->rank_map = rank_map_hold(rank_map);
    PMPI_Comm_rank(args->comm, &window->rank);
    window->size = rank_map->size;
    window->targets = allocate_or_die(window->size, sizeof *window->targets);
    stats_tables(window->size * (int64_t)sizeof *window->targets);
    window->neighbours = allocate_or_die(job_node_of(job.self)->size, sizeof *window->neighbours);
    window->bytes = args->size;
    window->unit = (int)clamp(args->unit, 1, INT_MAX);
    window->flavour = args->flavour;
    window->model = MPI_WIN_UNIFIED;
    hints_start(&window->hints, args->info);
    if (args->flavour != MPI_WIN_FLAVOR_ALLOCATE && alignment_of(args) > arena_page())
        hints_drop_alignment(&window->hints);
    return window;
}

int window_create(const struct window_args *args, struct rank_map *rank_map, struct window **made)
{
    struct window *window = describe(args, rank_map);
    struct span memory = {(intptr_t)args->base, args->size, NOT_IN_ARENA};
    int error = args->needs_native ? WINDOW_NEEDS_NATIVE : check_args(args);
    if (args->flavour == MPI_WIN_FLAVOR_SHARED)
        error = share_memory(window, args, error, &memory);
    bool tight = !error && args->flavour == MPI_WIN_FLAVOR_ALLOCATE &&
                 !LOCKED(headroom_is_ample(args->size));
    if (tight)
        error = admit(args, args->size);
    global_lock();
    if (!error)
        error = make_part(window, args, memory);
    global_unlock();
    if (!error)
        error = make_handle(window, args);
    error = exchange_parts(window, args, tight, error);
    if (error) {
        if (window->handle != MPI_WIN_NULL)
            handle_free(&window->handle);
        dismantle(window);
        return error;
    }

    const struct target_table *table = &window->target_table;
    window->is_served_by_ranks =
        target_table_least(table, COLUMN_SERVES) &&
        !(rank_map_is_one_node(rank_map) && target_table_least(table, COLUMN_MAPPED));
    global_lock();
    /* The program counts on one contiguous mapping, which opening each part might not give. */
    for (int i = 0; i < window->size && window->shared.size > 0; i++) {
        struct region *region = &window_neighbour(window, i)->region;
        int64_t start = region->base;
        window_open(window, i);
        region->base = window->shared.address + start;
    }
    native_win_make_if_due(window, args->comm);
    map_put(&window_table, (uintptr_t)window->handle, window);
    global_unlock();
    window->stats = stats_open_window(window->handle, args->comm, args->flavour, PASS_NONE);
    *made = window;
    return MPI_SUCCESS;
}

int window_destroy(struct window *window)
{
    global_lock();
    native_win_free(window);
    window->network = NETWORK_UNUSED;
    global_unlock();
    stats_close_window(window->handle);
    /* Attribute callbacks run here, and may still ask about the window. */
    MPI_Win handle = window->handle;
    int error = handle_free(&handle);
    if (error)
        return error;
    global_lock();
    /* Another thread may already have been given the same handle. */
    if (map_find(&window_table, (uintptr_t)window->handle) == window)
        map_remove(&window_table, (uintptr_t)window->handle);
    global_unlock();
    deregister_neighbours(window);
    dismantle(window);
    return MPI_SUCCESS;
}
