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

/* The arrays of a meeting follow it, in the order in which that lists them. */
struct plan {
    int size, nodes, node, members;
};

static void read_plan(struct meeting *meeting, const struct plan *plan)
{
    meeting->size = plan->size;
    meeting->nodes = plan->nodes;
    meeting->node = plan->node;
    meeting->leaders = (const struct address *)(const void *)(plan + 1);
    meeting->members = meeting->leaders + plan->nodes;
    meeting->first = (const int *)(meeting->members + plan->members);
    meeting->ranks = meeting->first + plan->nodes + 1;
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
    struct meeting meeting;
    read_plan(&meeting, plan);
    int *first = (int *)meeting.first, *placed = allocate_or_die(plan->nodes, sizeof *placed);
    memset(first, 0, (plan->nodes + 1) * sizeof *first);
    for (int rank = 0; rank < window->size; rank++)
        first[numbers[job_node(window, rank)]]++;
    for (int node = 0; node < plan->nodes; node++)
        first[node + 1] += first[node];
    for (int rank = 0; rank < window->size; rank++) {
        int node = numbers[job_node(window, rank)] - 1, member = placed[node]++;
        ((int *)meeting.ranks)[first[node] + member] = rank;
        if (member == 0)
            ((struct address *)meeting.leaders)[node] = address_of(window, rank);
        if (node == plan->node)
            ((struct address *)meeting.members)[member] = address_of(window, rank);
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
                         window->roster->near_count};
    struct desk *desk = &window->control->desk;
    desk->plan_size = (int64_t)(sizeof shape + (nodes + shape.members) * sizeof(struct address) +
                                (nodes + 1 + (size_t)window->size) * sizeof(int));
    struct plan *plan;
    /* Without it, nobody could even be told of the failure. */
    if (arena_allocate(desk->plan_size, &desk->plan, &plan))
        log_fatal("no shared memory is left for the %s that a window's collectives need.",
                  log_size((double)desk->plan_size).text);
    *plan = shape;
    fill_plan(window, plan, numbers);
    tally_tables(desk->plan_size);
    free(numbers);
}

static int64_t contribution_size(const struct ticket *ticket)
{
    return ticket->length * ticket->count;
}

bool meeting_has_room(const struct window *window)
{
    const struct desk *desk = &window->control->desk;
    int64_t finished = desk->finished, bytes = 0;
    for (int64_t round = finished; round < window->rounds; round++)
        bytes += contribution_size(&desk->tickets[round % ROUNDS]);
    return window->rounds - finished < ROUNDS && bytes <= MOST_UNDER_WAY;
}

static void release(struct holding *holding)
{
    if (holding->size > 0)
        arena_free(holding->offset, holding->size);
    holding->size = 0;
}

char *meeting_make_room(struct window *window, int64_t bytes)
{
    /* A rank that waits for each result needs only one block. */
    struct holding *holding = &window->contributions[window->rounds % ROUNDS];
    struct holding *previous = &window->contributions[(window->rounds + ROUNDS - 1) % ROUNDS];
    if (holding->size == 0 && meeting_is_idle(window)) {
        *holding = *previous;
        previous->size = 0;
    }
    for (int64_t round = window->rounds + 1, end = window->control->desk.finished + ROUNDS;
         round < end; round++)
        if (window->contributions[round % ROUNDS].size > LARGEST_KEPT)
            release(&window->contributions[round % ROUNDS]);
    bytes = round_up(larger(bytes, 1), arena_page());
    if (holding->size >= bytes && holding->size <= larger(2 * bytes, LARGEST_KEPT))
        return view_reach(job.self, holding->offset, bytes);
    release(holding);
    char *memory;
    if (arena_allocate(bytes, &holding->offset, &memory))
        return NULL;
    holding->size = bytes;
    return memory;
}

struct address meeting_place(const struct window *window)
{
    return address_of(window, window->roster->near_ranks[0]);
}

static struct control *control_at(struct address address)
{
    return view_reach_or_die(address.process, address.control, sizeof(struct control));
}

bool meeting_join(struct window *window, struct ticket ticket)
{
    if (window->rounds == 0 && window->rank == window->roster->near_ranks[0])
        write_plan(window);
    int slot = (int)(window->rounds++ % ROUNDS);
    ticket.block = window->contributions[slot].offset;
    window->control->desk.tickets[slot] = ticket;
    atomic_int *arrivals = &control_at(meeting_place(window))->desk.arrivals[slot];
    if (++*arrivals < window->roster->near_count)
        return false;
    /* Nobody comes to this slot again before the round is finished. */
    *arrivals = 0;
    return true;
}

void meeting_clear(struct window *window)
{
    if (window->rounds == 0)
        return;
    for (int i = 0; i < ROUNDS; i++)
        release(&window->contributions[i]);
    const struct desk *desk = &window->control->desk;
    tally_tables(-desk->plan_size);
    release(&(struct holding){desk->plan, desk->plan_size});
}

bool meeting_open(struct meeting *meeting, struct address place, int64_t round)
{
    const struct desk *desk = &control_at(place)->desk;
    if (desk->finished != round)
        return false;
    read_plan(meeting, view_reach_or_die(place.process, desk->plan, desk->plan_size));
    meeting->round = round;
    return true;
}

static const struct ticket *ticket_of(const struct meeting *meeting, int member)
{
    return &control_at(meeting->members[member])->desk.tickets[meeting->round % ROUNDS];
}

struct terms meeting_terms(const struct meeting *meeting)
{
    struct terms terms = ticket_of(meeting, 0)->terms;
    for (int member = 1; member < meeting_population(meeting, meeting->node); member++)
        terms_merge(&terms, ticket_of(meeting, member)->terms);
    return terms;
}

char *meeting_contribution(const struct meeting *meeting, int member)
{
    const struct ticket *ticket = ticket_of(meeting, member);
    return view_reach_or_die(meeting->members[member].process, ticket->block,
                             contribution_size(ticket));
}

static int write_result(struct address address, struct ticket ticket, struct slice slice,
                        const char *result)
{
    if (!ticket.terms.reduces) {
        ticket.offset += slice.start;
        ticket.length = slice.bytes;
        slice = (struct slice){0, contribution_size(&ticket)};
    }
    struct layout layout;
    ticket_lay_out(&ticket, &layout);
    struct region region;
    int error = region_open(&region, address.process, address.control);
    if (!error)
        error = region_check(&region, &layout);
    struct action put = {.combiner = COMBINE_REPLACE};
    return error ? error
                 : apply_packed(put, &region, &layout, slice.start, slice.bytes, result, NULL);
}

void meeting_deliver(const struct meeting *meeting, int member, struct slice slice,
                     const char *result)
{
    struct address address = meeting->members[member];
    if (slice.bytes > 0 && write_result(address, *ticket_of(meeting, member), slice, result))
        control_at(address)->desk.spoiled = true;
}

void meeting_dismiss(const struct meeting *meeting, bool spoiled)
{
    /* The first member goes last: it holds the plan, and its count lets the next round open. */
    for (int member = meeting_population(meeting, meeting->node) - 1; member >= 0; member--) {
        struct address address = meeting->members[member];
        struct control *control = control_at(address);
        const struct ticket *ticket = ticket_of(meeting, member);
        /* A rank that spoiled the round itself has had its error. */
        if (spoiled && !ticket->terms.spoiled)
            control->desk.spoiled = true;
        counter_raise_at(address.process, control, ticket->counter);
        control->desk.finished++;
    }
}
