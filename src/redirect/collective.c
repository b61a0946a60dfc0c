#include "redirect/collective.h"

#include "coll/coll_vote.h"
#include "coll/round.h"
#include "datatype/datatype.h"
#include "redirect/check.h"
#include "redirect/origin.h"
#include "stats/trace.h"

struct shape {
    int64_t count;
    int64_t size, extent; /* of an element */
    int64_t offset;       /* of the result */
    struct action action;
};

static int find_shape(const struct collective *collective, struct shape *shape)
{
    const struct datatype *type;
    if (collective->origin.count < 0)
        return FAIL(MPI_ERR_COUNT, "the count %lld is negative",
                    (long long)collective->origin.count);
    int error = datatype_find(collective->origin.type, &type);
    if (error)
        return error;
    if (!type->predefined || !layout_is_flat(&type->layout) || type->layout.size == 0)
        return FAIL(MPI_ERR_TYPE,
                    "a collective takes a predefined datatype, but not MPI_SHORT_INT");
    shape->count = collective->origin.count;
    shape->size = type->layout.size;
    shape->extent = type->extent;
    return MPI_SUCCESS;
}

/* The checks are those of a write of the whole result to ourselves. */
static int check(struct window *window, const struct collective *collective, struct shape *shape)
{
    if (collective->reduces && collective->op == MPI_REPLACE)
        return FAIL(MPI_ERR_OP, "MPI_REPLACE reduces nothing");
    struct operation write = {
        .kind = collective->reduces ? OPERATION_ACCUMULATE : OPERATION_PUT,
        .origin = collective->origin,
        .target = {.count = shape->count, .type = collective->origin.type},
        .op = collective->op,
    };
    if (!collective->reduces)
        write.origin.count = write.target.count *= window->size;
    struct transfer transfer;
    transfer_clear(&transfer, window->rank);
    int error = check_operands(&write, &transfer);
    if (!error)
        error = check_counter_or_none(window, collective->counter);
    if (!error)
        error = check_place(window, collective->displacement, &transfer);
    if (!error)
        error = transfer_aim(window, &transfer, &(struct region){0});
    shape->offset = transfer.target.low;
    shape->action = transfer.action;
    transfer_release(&transfer);
    return error;
}

/* Describes the round as it lies in the result. An all-to-all moves the padding between a piece's
 * elements too. */
static struct ticket describe(const struct window *window, const struct collective *collective,
                              const struct shape *shape)
{
    struct ticket ticket = {
        .terms = {.reduces = collective->reduces,
                  .element = shape->action.element,
                  .combiner = shape->action.combiner},
        .offset = shape->offset,
        .counter = collective->counter,
    };
    if (collective->reduces) {
        ticket.length = shape->size;
        ticket.count = shape->count;
        ticket.stride = shape->extent;
    } else {
        ticket.length = shape->count > 0 ? (shape->count - 1) * shape->extent + shape->size : 0;
        ticket.count = window->size;
        ticket.stride = shape->count * shape->extent;
    }
    ticket.terms.bytes = ticket.length * (collective->reduces ? shape->count : 1);
    return ticket;
}

static int contribute(struct window *window, const struct ticket *ticket, intptr_t origin)
{
    char *room = meeting_make_room(window, ticket->length * ticket->count);
    if (!room)
        return MPI_ERR_NO_MEM;
    struct layout layout;
    struct cursor cursor;
    ticket_lay_out(ticket, &layout);
    cursor_start(&cursor, &layout, origin);
    cursor_pack(room, &cursor, layout.size);
    return MPI_SUCCESS;
}

static void join(struct window *window, struct ticket ticket)
{
    int64_t number = window->rounds;
    if (!meeting_join(window, ticket))
        return;
    if (roster_is_one_node(window->roster)) {
        struct round round = {.place = meeting_place(window), .number = number};
        while (round_step(&round) != ROUND_OVER)
            continue;
        return;
    }
    int leader = window->roster->near_ranks[0];
    struct flight *flight = progress_take_flight(window, leader, COMMAND_CONVENE);
    flight->message.header.skip = number;
    flight_launch(flight);
    flight_pay_rings();
    progress_await(window, leader, LANDING_SENT);
}

int collective_join(struct window *window, const struct collective *collective)
{
    int64_t start = trace_now();
    struct shape shape = {0};
    int error = find_shape(collective, &shape);
    if (!error)
        error = check(window, collective, &shape);
    census_announce(window);
    for (struct wait wait = {0}; !meeting_has_room(window); progress_pause(&wait))
        STUCK_EXPLAIN(&wait, window->handle, MEETING_AWAITED);
    struct ticket ticket = describe(window, collective, &shape);
    if (!error)
        error = contribute(window, &ticket, (intptr_t)collective->origin.address - shape.offset);
    if (error)
        ticket = (struct ticket){.terms = {.reduces = collective->reduces, .spoiled = true},
                                 .counter = NO_COUNTER};
    join(window, ticket);
    progress_nudge();
    if (error)
        return error;

    bool direct = roster_is_one_node(window->roster);
    int64_t bytes = shape.count * shape.size * (collective->reduces ? 1 : window->size);
    tally_operation(window->tally, direct ? ROUTE_DIRECT : ROUTE_GHOST, bytes);
    trace_record((struct event){.name = collective->reduces ? "allreduce" : "alltoall",
                                .start = start,
                                .bytes = bytes,
                                .peer = window->rank,
                                .kind = direct ? EVENT_DIRECT : EVENT_GHOST});
    return MPI_SUCCESS;
}

void collective_join_closing(struct window *window)
{
    /* No call reduces with this operator. */
    struct terms terms = {.reduces = true, .combiner = COMBINE_NO_OP};
    join(window, (struct ticket){.terms = terms, .counter = NO_COUNTER});
}

int collective_failure(void)
{
    return FAIL(MPI_ERR_ARG,
                "a collective wrote no result, because its ranks disagreed on the function, count, "
                "type or operator, or one of them made an error or did not call it");
}
