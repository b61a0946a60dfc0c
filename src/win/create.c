#include "win/create.h"

#include "node/base.h"
#include "node/info.h"
#include "node/job.h"
#include "node/log.h"
#include "node/settings.h"
#include "win/arena.h"
#include "win/attachment.h"
#include "win/counters.h"
#include "win/headroom.h"
#include "win/meeting.h"
#include "win/notice.h"
#include "win/numa.h"
#include "win/stripes.h"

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

int window_check_size_and_unit(const struct window_order *order)
{
    if (order->size < 0)
        return FAIL(MPI_ERR_SIZE, "the size %" PRId64 " is negative", order->size);
    if (order->unit <= 0)
        return FAIL(MPI_ERR_DISP, "the displacement unit %" PRId64 " is not positive", order->unit);
    return MPI_SUCCESS;
}

static int check_order(const struct window_order *order)
{
    int error = window_check_size_and_unit(order);
    if (!error && order->flavour == MPI_WIN_FLAVOR_CREATE && order->size > 0 && !order->base)
        return FAIL(MPI_ERR_ARG, "the base of a window of %" PRId64 " bytes is NULL", order->size);
    return error;
}

static int64_t alignment_of(const struct window_order *order)
{
    return clamp(info_alignment(order->info), arena_page(), LARGEST_PART);
}

/* A window may stay sparse, so a shortage is refused only to a program that can then ask for less.
 * For any other, a refusal would be the certain end of a job that might have run. */
static int admit(const struct window_order *order, int64_t total)
{
    MPI_Errhandler handler;
    PMPI_Comm_get_errhandler(order->comm, &handler);
    bool hopeful = error_handler_is_fatal(handler);
    PMPI_Errhandler_free(&handler);
    return GUARDED(arena_admit(order->size, total, hopeful));
}

/* What ranks tell each other of the memory that they want, where the ledger is not enough. */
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
    job_allgather(MPI_IN_PLACE, claims, sizeof *claims, comm);
    for (int i = 0; i < window->size; i++)
        if (claims[i].error)
            return error_share(comm, i, claims[i].error, error);
    return MPI_SUCCESS;
}

/* Parts that each fit their host may not fit it together. */
static int admit_together(const struct window *window, const struct window_order *order, int error)
{
    struct claim *claims = allocate_or_die(window->size, sizeof *claims);
    claims[window->rank].size = order->size;
    claims[window->rank].host = job.host_leader;
    error = exchange_claims(window, order->comm, claims, error);
    int64_t total = 0;
    for (int i = 0; i < window->size && !error; i++)
        total += claims[i].host == job.host_leader ? claims[i].size : 0;
    if (!error)
        error = exchange_claims(window, order->comm, claims, admit(order, total));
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
static int share_memory(struct window *window, const struct window_order *order, int error,
                        struct span *mine)
{
    struct claim *claims = allocate_or_die(window->size, sizeof *claims);
    claims[window->rank].size = order->size;
    claims[window->rank].alignment = smaller(alignment_of(order), ARENA_ALIGNMENT);
    claims[window->rank].apart = info_is(order->info, "alloc_shared_noncontig", "true");
    error = exchange_claims(window, order->comm, claims, error);
    int64_t total = error ? 0 : line_up(window, claims);
    if (total > 0) {
        error = GUARDED(headroom_is_ample(total)) ? MPI_SUCCESS : admit(order, total);
        if (window->rank == 0 && !error) {
            error = GUARDED(arena_take(total, window->size > 1, &claims[0].offset, &(void *){0}));
            window->shared = (struct span){0, error ? 0 : total, claims[0].offset};
        }
        error = exchange_claims(window, order->comm, claims, error);
    }
    if (total > 0 && !error) {
        line_up(window, claims);
        int holder = window_process(window, 0);
        int64_t start = window_neighbour(window, window->rank)->region.base;
        guard_enter();
        char *whole = view_reach(holder, claims[0].offset, total);
        if (window->rank > 0 && total >= LEAST_PLACED)
            numa_adopt(holder, claims[0].offset + start, order->size);
        guard_leave();
        error = whole ? MPI_SUCCESS : MPI_ERR_NO_MEM;
        window->shared = (struct span){(intptr_t)whole, total, claims[0].offset};
        *mine = (struct span){(intptr_t)whole + start, order->size, claims[0].offset + start};
    }
    free(claims);
    return error;
}

/* Makes our control block and, in an allocated window, the memory that follows it. */
static int make_part(struct window *window, const struct window_order *order, struct span memory)
{
    bool allocating = order->flavour == MPI_WIN_FLAVOR_ALLOCATE && order->size > 0;
    int64_t alignment = allocating ? alignment_of(order) : arena_page();
    window->block.size = alignment + (allocating ? smaller(order->size, LARGEST_PART) : 0);
    /* The MPI libraries give such a window shared memory, which a forked child goes on sharing. */
    bool shared = allocating && window->roster->near_count > 1;
    int error = arena_take(window->block.size, shared, &window->block.offset, &window->control);
    if (error)
        return error;
    int64_t start = (intptr_t)window->control, gap = round_up(start + 1, alignment) - start;
    if (allocating)
        memory = (struct span){start + gap, order->size, window->block.offset + gap};
    else if (order->flavour == MPI_WIN_FLAVOR_CREATE)
        memory.offset = view_offset_of(order->base, order->size);

    window->control->seal = control_seal(window->block.offset);
    window->control->memory = memory;
    window->control->owner = job.self;
    window->control->holder =
        order->flavour == MPI_WIN_FLAVOR_SHARED ? window_process(window, 0) : job.self;
    window->control->dynamic = order->flavour == MPI_WIN_FLAVOR_DYNAMIC;
    window->control->lists_attachments = settings.verbose;
    window->control->unordered = window->hints.unordered;
    window->base = order->size > 0 ? (void *)memory.address : order->base;
    window->tag = notice_take_tags();
    return window->tag < 0 ? FAIL(MPI_ERR_OTHER, "too many windows are open")
                           : stripes_locate(&window->control->stripes);
}

/* The host gets no memory, which it would register with the network for nothing. */
static int make_handle(struct window *window, const struct window_order *order)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    void *nothing;
    MPI_Info info = hints_leave_for_host(order->info);
    /* Threads may not overlap collectives on one communicator. */
    pthread_mutex_lock(&one_at_a_time);
    int error = PMPI_Win_allocate(0, window->unit, info, job.alone, &nothing, &window->handle);
    pthread_mutex_unlock(&one_at_a_time);
    if (info != MPI_INFO_NULL)
        PMPI_Info_free(&info);
    if (!error)
        return MPI_SUCCESS;
    window->handle = MPI_WIN_NULL;
    PMPI_Error_class(error, &error);
    return FAIL(error, "the host MPI refuses the info, or has no handle left for another window");
}

/* The program may have given the MPI library addresses in our neighbours' arenas. We could be
 * computing by the time that their pages go back to the kernel, and would keep them pinned. */
static void deregister_neighbours(const struct window *window)
{
    if (window->rank > 0 && window->shared.size > 0)
        view_deregister((void *)window->shared.address, window->shared.size);
    for (int i = 0; window->queried && !window->shared.size && i < window->roster->near_count;
         i++) {
        int rank = window->roster->near_ranks[i];
        const struct region *region = &window_neighbour(window, rank)->region;
        if (rank != window->rank && region->control && !region->pid)
            view_deregister((void *)region->base, ledger_read(&window->ledger, rank, COLUMN_SIZE));
    }
}

/* Releases all but the handle. */
static void dismantle(struct window *window)
{
    guard_enter();
    if (window->tag > 0)
        notice_give_tags(window->tag);
    if (window->control) {
        window->control->seal = 0;
        attachment_clear(window->control);
        counters_clear(window);
        meeting_clear(window);
        arena_free(window->block.offset, window->block.size);
    }
    if (window->rank == 0 && window->shared.size > 0) {
        if (window->size > 1 && window->shared.size >= LEAST_PLACED)
            numa_adopt(job.self, window->shared.offset, window->shared.size);
        arena_free(window->shared.offset, window->shared.size);
    }
    guard_leave();
    tally_tables(-window->size * (int64_t)sizeof *window->targets);
    roster_release(window->roster);
    ledger_release(&window->ledger);
    free(window->neighbours);
    free(window->targets);
    free(window);
}

static bool may_overlap_another(const struct window_order *order)
{
    uintptr_t low = (uintptr_t)order->base, high = low + order->size;
    for (size_t i = 0; order->flavour == MPI_WIN_FLAVOR_CREATE && i < window_table.capacity; i++) {
        const struct window *other = window_table.entries[i].value;
        if (other && low < (uintptr_t)other->base + other->bytes && (uintptr_t)other->base < high)
            return true;
    }
    return order->flavour == MPI_WIN_FLAVOR_DYNAMIC;
}

static int exchange_parts(struct window *window, const struct window_order *order, bool tight,
                          int error)
{
    int64_t mine[COLUMNS] = {
        [COLUMN_SIZE] = order->size,
        [COLUMN_UNIT] = order->unit,
        [COLUMN_CONTROL] = window->block.offset / CONTROL_SIZE,
        [COLUMN_TAG] = window->tag,
        [COLUMN_MAPPED] = !error && window->control->memory.offset != NOT_IN_ARENA,
        [COLUMN_ALIASED] = GUARDED(may_overlap_another(order)),
    };
    atomic_thread_fence(memory_order_seq_cst);
    int culprit, verdict = !error && tight ? TIGHT : error;
    int first = ledger_exchange(&window->ledger, order->comm, mine, verdict, &culprit);
    if (first != TIGHT)
        return first ? error_share(order->comm, culprit, first, error) : MPI_SUCCESS;
    error = admit_together(window, order, error);
    return error ? error : exchange_parts(window, order, false, MPI_SUCCESS);
}

static struct window *describe(const struct window_order *order, struct roster *roster)
{
    struct window *window = allocate_or_die(1, sizeof *window);
    window->handle = MPI_WIN_NULL;
    window->roster = roster_hold(roster);
    PMPI_Comm_rank(order->comm, &window->rank);
    window->size = roster->size;
    window->targets = allocate_or_die(window->size, sizeof *window->targets);
    tally_tables(window->size * (int64_t)sizeof *window->targets);
    window->neighbours = allocate_or_die(job_node_of(job.self)->size, sizeof *window->neighbours);
    window->bytes = order->size;
    window->unit = (int)clamp(order->unit, 1, INT_MAX);
    window->flavour = order->flavour;
    window->model = MPI_WIN_UNIFIED;
    hints_start(&window->hints, order->info);
    if (order->flavour != MPI_WIN_FLAVOR_ALLOCATE && alignment_of(order) > arena_page())
        hints_drop_alignment(&window->hints);
    return window;
}

int window_create(const struct window_order *order, struct roster *roster, struct window **made)
{
    struct window *window = describe(order, roster);
    struct span memory = {(intptr_t)order->base, order->size, NOT_IN_ARENA};
    int error = order->needs_host ? WINDOW_NEEDS_HOST : check_order(order);
    if (order->flavour == MPI_WIN_FLAVOR_SHARED)
        error = share_memory(window, order, error, &memory);
    bool tight = !error && order->flavour == MPI_WIN_FLAVOR_ALLOCATE &&
                 !GUARDED(headroom_is_ample(order->size));
    if (tight)
        error = admit(order, order->size);
    guard_enter();
    if (!error)
        error = make_part(window, order, memory);
    guard_leave();
    if (!error)
        error = make_handle(window, order);
    error = exchange_parts(window, order, tight, error);
    if (error) {
        if (window->handle != MPI_WIN_NULL)
            PMPI_Win_free(&window->handle);
        dismantle(window);
        return error;
    }

    guard_enter();
    /* The program counts on one contiguous mapping, which opening each part might not give. */
    for (int i = 0; i < window->size && window->shared.size > 0; i++) {
        struct region *region = &window_neighbour(window, i)->region;
        int64_t start = region->base;
        window_open(window, i);
        region->base = window->shared.address + start;
    }
    map_put(&window_table, (uintptr_t)window->handle, window);
    guard_leave();
    window->tally = tally_open_window(window->handle, order->comm, order->flavour, OBSTACLE_NONE);
    *made = window;
    return MPI_SUCCESS;
}

int window_destroy(struct window *window)
{
    tally_close_window(window->handle);
    /* Attribute callbacks run here, and may still ask about the window. */
    MPI_Win handle = window->handle;
    int error = PMPI_Win_free(&handle);
    if (error)
        return error;
    guard_enter();
    /* Another thread may already have been given the same handle. */
    if (map_find(&window_table, (uintptr_t)window->handle) == window)
        map_remove(&window_table, (uintptr_t)window->handle);
    guard_leave();
    deregister_neighbours(window);
    dismantle(window);
    return MPI_SUCCESS;
}
