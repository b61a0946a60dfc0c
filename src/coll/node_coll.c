#include "coll/node_coll.h"

#include "memory/arena.h"
#include "target/apply.h"
#include "target/counters.h"
#include "util/log.h"

#include <stdlib.h>

/* A rank starts no further round while its contributions take more than this. */
#define MOST_UNDER_WAY (64 * MIB)

/* A larger block is kept only for a next round that fills half of it. */
#define LARGEST_KEPT (4 * MIB)

/* The arrays of a node_coll follow it, in the order in which that lists them. */
struct plan {
    int size, nodes, node, members;
};

static void read_plan(struct node_coll *coll, const struct plan *plan)
{
    coll->size = plan->size;
    coll->nodes = plan->nodes;
    coll->node = plan->node;
    coll->leaders = (const struct address *)(const void *)(plan + 1);
    coll->members = coll->leaders + plan->nodes;
    coll->first = (const int *)(coll->members + plan->members);
    coll->ranks = coll->first + plan->nodes + 1;
}

static struct address address_of(const struct window *window, int rank)
{
    return (struct address){window_process(window, rank), window_control(window, rank)};
}

static int job_node(const struct window *window, int rank)
{
    return job.processes[window_process(window, rank)].node;
}

/* `numbers` gives one more than the window's number for each of the job's nodes. */
static void fill_plan(const struct window *window, const struct plan *plan, const int *numbers)
{
    struct node_coll coll;
    read_plan(&coll, plan);
    int *first = (int *)coll.first, *placed = allocate_or_die(plan->nodes, sizeof *placed);
    memset(first, 0, (plan->nodes + 1) * sizeof *first);
    for (int rank = 0; rank < window->size; rank++)
        first[numbers[job_node(window, rank)]]++;
    for (int node = 0; node < plan->nodes; node++)
        first[node + 1] += first[node];
    for (int rank = 0; rank < window->size; rank++) {
        int node = numbers[job_node(window, rank)] - 1, member = placed[node]++;
        ((int *)coll.ranks)[first[node] + member] = rank;
        if (member == 0)
            ((struct address *)coll.leaders)[node] = address_of(window, rank);
        if (node == plan->node)
            ((struct address *)coll.members)[member] = address_of(window, rank);
    }
    free(placed);
}

static void write_plan(struct window *window)
{
    int *numbers = allocate_or_die(job.nodes, sizeof *numbers), nodes = 0;
    for (int rank = 0; rank < window->size; rank++)
        if (!numbers[job_node(window, rank)])
            numbers[job_node(window, rank)] = ++nodes;
    struct plan shape = {window->size, nodes, numbers[job_node(window, window->rank)] - 1,
                         window->rank_map->near_count};
    struct coll_state *state = &window->control->coll_state;
    state->plan_size = (int64_t)(sizeof shape + (nodes + shape.members) * sizeof(struct address) +
                                 (nodes + 1 + (size_t)window->size) * sizeof(int));
    struct plan *plan;
    /* Without it, nobody could even be told of the failure. */
    if (arena_allocate(state->plan_size, &state->plan, &plan))
        log_fatal("no shared memory is left for the %s that a window's collectives need.",
                  log_size((double)state->plan_size).text);
    *plan = shape;
    fill_plan(window, plan, numbers);
    stats_tables(state->plan_size);
    free(numbers);
}

static int64_t contribution_size(const struct coll_entry *entry)
{
    return entry->length * entry->count;
}

bool node_coll_has_room(const struct window *window)
{
    const struct coll_state *state = &window->control->coll_state;
    int64_t finished = state->finished, bytes = 0;
    for (int64_t round = finished; round < window->rounds; round++)
        bytes += contribution_size(&state->entries[round % ROUNDS]);
    return window->rounds - finished < ROUNDS && bytes <= MOST_UNDER_WAY;
}

char *node_coll_make_room(struct window *window, int64_t bytes)
{
    /* A rank that waits for each result needs only one block. */
    struct arena_block *block = &window->contributions[window->rounds % ROUNDS];
    struct arena_block *previous = &window->contributions[(window->rounds + ROUNDS - 1) % ROUNDS];
    if (block->size == 0 && node_coll_is_idle(window)) {
        *block = *previous;
        previous->size = 0;
    }
    for (int64_t round = window->rounds + 1, end = window->control->coll_state.finished + ROUNDS;
         round < end; round++)
        if (window->contributions[round % ROUNDS].size > LARGEST_KEPT)
            window_free_block(&window->contributions[round % ROUNDS]);
    bytes = round_up(larger(bytes, 1), arena_page());
    if (block->size >= bytes && block->size <= larger(2 * bytes, LARGEST_KEPT))
        return view_reach(job.self, block->offset, bytes);
    window_free_block(block);
    char *memory;
    if (arena_allocate(bytes, &block->offset, &memory))
        return NULL;
    block->size = bytes;
    return memory;
}

struct address node_coll_place(const struct window *window)
{
    return address_of(window, window->rank_map->near_ranks[0]);
}

static struct control *control_at(struct address address)
{
    return view_reach_or_die(address.process, address.control, sizeof(struct control));
}

bool node_coll_join(struct window *window, struct coll_entry entry)
{
    if (window->rounds == 0 && window->rank == window->rank_map->near_ranks[0])
        write_plan(window);
    int slot = (int)(window->rounds++ % ROUNDS);
    entry.block = window->contributions[slot].offset;
    window->control->coll_state.entries[slot] = entry;
    atomic_int *arrivals = &control_at(node_coll_place(window))->coll_state.arrivals[slot];
    if (++*arrivals < window->rank_map->near_count)
        return false;
    /* Nobody comes to this slot again before the round is finished. */
    *arrivals = 0;
    return true;
}

bool node_coll_open(struct node_coll *coll, struct address place, int64_t round)
{
    const struct coll_state *state = &control_at(place)->coll_state;
    if (state->finished != round)
        return false;
    read_plan(coll, view_reach_or_die(place.process, state->plan, state->plan_size));
    coll->round = round;
    return true;
}

static const struct coll_entry *coll_entry_of(const struct node_coll *coll, int member)
{
    return &control_at(coll->members[member])->coll_state.entries[coll->round % ROUNDS];
}

struct coll_args node_coll_args(const struct node_coll *coll)
{
    struct coll_args args = coll_entry_of(coll, 0)->args;
    for (int member = 1; member < node_coll_population(coll, coll->node); member++)
        coll_args_merge(&args, coll_entry_of(coll, member)->args);
    return args;
}

char *node_coll_contribution(const struct node_coll *coll, int member)
{
    const struct coll_entry *entry = coll_entry_of(coll, member);
    return view_reach_or_die(coll->members[member].process, entry->block, contribution_size(entry));
}

static int write_result(struct address address, struct coll_entry entry, struct slice slice,
                        const char *result)
{
    if (!entry.args.reduces) {
        entry.offset += slice.start;
        entry.length = slice.bytes;
        slice = (struct slice){0, contribution_size(&entry)};
    }
    struct layout layout;
    coll_entry_lay_out(&entry, &layout);
    struct region region;
    int error = region_open(&region, address.process, address.control);
    if (!error)
        error = region_check(&region, &layout, INTENT_OWN);
    struct action put = {.op = OP_REPLACE};
    return error ? error
                 : apply_packed(put, &region, &layout, slice.start, slice.bytes, result, NULL);
}

void node_coll_deliver(const struct node_coll *coll, int member, struct slice slice,
                       const char *result)
{
    struct address address = coll->members[member];
    if (slice.bytes > 0 && write_result(address, *coll_entry_of(coll, member), slice, result))
        control_at(address)->coll_state.spoiled = true;
}

void node_coll_finish(const struct node_coll *coll, bool spoiled)
{
    /* The first member goes last: it holds the plan, and its count lets the next round open. */
    for (int member = node_coll_population(coll, coll->node) - 1; member >= 0; member--) {
        struct address address = coll->members[member];
        struct control *control = control_at(address);
        const struct coll_entry *entry = coll_entry_of(coll, member);
        /* A rank that spoiled the round itself has had its error. */
        if (spoiled && !entry->args.spoiled)
            control->coll_state.spoiled = true;
        counter_raise_at(address.process, control, entry->counter);
        control->coll_state.finished++;
    }
}
