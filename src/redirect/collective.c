#include "redirect/collective.h"

#include "coll/coll_vote.h"
#include "coll/round.h"
#include "datatype/datatype.h"
#include "redirect/check.h"
#include "redirect/direct.h"
#include "redirect/epoch.h"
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
        error = direct_aim(window, &transfer, &(struct region){0});
    shape->offset = transfer.target.low;
    shape->action = transfer.action;
    transfer_release(&transfer);
    return error;
}

/* Describes the round as it lies in the result. An all-to-all moves the padding between a piece's
 * elements too. */
static struct coll_entry describe(const struct window *window, const struct collective *collective,
                                  const struct shape *shape)
{
    struct coll_entry entry = {
        .args = {.reduces = collective->reduces,
                 .element = shape->action.element,
                 .op = shape->action.op},
        .offset = shape->offset,
        .counter = collective->counter,
    };
    if (collective->reduces) {
        entry.length = shape->size;
        entry.count = shape->count;
        entry.stride = shape->extent;
    } else {
        entry.length = shape->count > 0 ? (shape->count - 1) * shape->extent + shape->size : 0;
        entry.count = window->size;
        entry.stride = shape->count * shape->extent;
    }
    entry.args.bytes = entry.length * (collective->reduces ? shape->count : 1);
    return entry;
}

static int contribute(struct window *window, const struct coll_entry *entry, intptr_t origin)
{
    char *room = node_coll_make_room(window, entry->length * entry->count);
    if (!room)
        return MPI_ERR_NO_MEM;
    struct layout layout;
    struct cursor cursor;
    coll_entry_lay_out(entry, &layout);
    cursor_start(&cursor, &layout, origin);
    cursor_pack(room, &cursor, layout.size);
    return MPI_SUCCESS;
}

static void join(struct window *window, struct coll_entry entry)
{
    int64_t number = window->rounds;
    if (!node_coll_join(window, entry))
        return;
    if (rank_map_is_one_node(window->rank_map)) {
        struct round round = {.place = node_coll_place(window), .number = number};
        while (round_step(&round) != ROUND_OVER)
            continue;
        return;
    }
    int leader = window->rank_map->near_ranks[0];
    struct request *request = origin_take_request(window, leader, COMMAND_COLL_START);
    request->message.header.coll.round = number;
    request_launch(&window->origin->requests, request);
    request_pay_rings(&window->origin->requests);
    origin_await(window, leader, COMPLETE_SENT);
}

int collective_join(struct window *window, const struct collective *collective)
{
    int64_t start = trace_now();
    struct shape shape = {0};
    int error = find_shape(collective, &shape);
    if (!error)
        error = check(window, collective, &shape);
    coll_vote_announce(window);
    WAIT_UNTIL(node_coll_has_room(window), stuck_say, window->handle, COLL_AWAITED);
    struct coll_entry entry = describe(window, collective, &shape);
    if (!error)
        error = contribute(window, &entry, (intptr_t)collective->origin.address - shape.offset);
    if (error)
        entry = (struct coll_entry){.args = {.reduces = collective->reduces, .spoiled = true},
                                    .counter = NO_COUNTER};
    join(window, entry);
    epoch_sync(window);
    if (error)
        return error;

    bool direct = rank_map_is_one_node(window->rank_map);
    int64_t bytes = shape.count * shape.size * (collective->reduces ? 1 : window->size);
    stats_operation(window->stats, direct ? ROUTE_DIRECT : ROUTE_GHOST, bytes);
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
    struct coll_args args = {.reduces = true, .op = OP_NO_OP};
    join(window, (struct coll_entry){.args = args, .counter = NO_COUNTER});
}

int collective_failure(void)
{
    return FAIL(MPI_ERR_ARG,
                "a collective wrote no result, because its ranks disagreed on the function, count, "
                "type or operator, or one of them made an error or did not call it");
}
