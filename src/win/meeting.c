#include "win/meeting.h"

#include "node/log.h"
#include "win/apply.h"
#include "win/arena.h"
#include "win/counters.h"

#include <stdlib.h>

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

bool meeting_has_room(const struct window *window)
{
    return window->rounds - window->control->desk.finished < ROUNDS;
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
    bytes = round_up(larger(bytes, 1), arena_page());
    if (holding->size >= bytes)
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

char *meeting_contribution(const struct meeting *meeting, int member, int64_t bytes)
{
    return view_reach_or_die(meeting->members[member].process, ticket_of(meeting, member)->block,
                             bytes);
}

static int write_result(struct address address, const struct ticket *ticket, const char *result)
{
    struct layout layout;
    ticket_lay_out(ticket, &layout);
    if (layout.size == 0)
        return MPI_SUCCESS;
    struct region region;
    int error = region_open(&region, address.process, address.control);
    if (!error)
        error = region_check(&region, &layout);
    struct action put = {.combiner = COMBINE_REPLACE};
    return error ? error : apply_packed(put, &region, &layout, 0, layout.size, result, NULL);
}

void meeting_dismiss(const struct meeting *meeting, int member, const char *result)
{
    struct address address = meeting->members[member];
    struct control *control = control_at(address);
    const struct ticket *ticket = ticket_of(meeting, member);
    /* A rank that spoiled the round itself has had its error. */
    if (!ticket->terms.spoiled && (!result || write_result(address, ticket, result)))
        control->desk.spoiled = true;
    counter_raise_at(address.process, control, ticket->counter);
    control->desk.finished++;
}
