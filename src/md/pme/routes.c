#include "md/pme/routes.h"

#include "md/base/collective.h"
#include "md/base/memory.h"

#include <stdlib.h>

/* Messages start on cache lines. */
#define LINE_FLOATS 16

static int counter_of(enum hop hop, enum side side)
{
    return 2 * (int)hop + (int)side;
}

static void add_message(struct messages *messages, size_t *capacity, struct message message)
{
    messages->all = reserve(messages->all, capacity, messages->count + 1, sizeof message);
    messages->all[messages->count++] = message;
}

static void add_overlap(struct messages *messages, size_t *capacity, const struct layout *layout,
                        int rank, const struct brick *brick, const struct pencil *pencil)
{
    struct message message = {.rank = rank};
    if (!layout_overlap(layout, brick, pencil, &message.overlap))
        return;
    const int *length = message.overlap.length;
    message.floats = LABEL_FLOATS + (size_t)length[0] * length[1] * length[2];
    add_message(messages, capacity, message);
}

static void list_bricks(struct routes *routes, MPI_Comm comm, const struct layout *layout,
                        const struct brick *brick, const struct pencil *own)
{
    struct brick *bricks = allocate(layout->ranks, sizeof *bricks);
    MPI_Request request;
    MPI_Iallgather(brick, sizeof *brick, MPI_BYTE, bricks, sizeof *brick, MPI_BYTE, comm, &request);
    collective_wait(&request);

    struct messages *sides = routes->sides[HOP_BRICKS];
    size_t capacities[2] = {0};
    for (int number = 0; number < layout->rows * layout->columns; number++) {
        struct pencil pencil = layout_pencil(layout, number);
        add_overlap(&sides[SIDE_NEAR], &capacities[SIDE_NEAR], layout, layout_rank(layout, number),
                    brick, &pencil);
    }
    for (int rank = 0; own && rank < layout->ranks; rank++)
        add_overlap(&sides[SIDE_FAR], &capacities[SIDE_FAR], layout, rank, &bricks[rank], own);
    free(bricks);
}

static size_t transposed_floats(enum hop hop, const struct pencil *near, const struct pencil *far)
{
    size_t plane = hop == HOP_ROW ? 2 * (size_t)far->ky.count * row_width(near) : plane_step(far);
    return near->x.count * plane;
}

static void list_pencils(struct routes *routes, const struct layout *layout, enum hop hop,
                         const struct pencil *own)
{
    struct messages *sides = routes->sides[hop];
    size_t capacities[2] = {0};
    int count = hop == HOP_COLUMN ? layout->rows : layout->columns > 1 ? layout->columns : 0;
    for (int i = 0; i < count; i++) {
        int number =
            hop == HOP_ROW ? own->row * layout->columns + i : i * layout->columns + own->column;
        struct message message = {.rank = layout_rank(layout, number),
                                  .pencil = layout_pencil(layout, number)};
        message.floats = transposed_floats(hop, own, &message.pencil);
        add_message(&sides[SIDE_NEAR], &capacities[SIDE_NEAR], message);
        message.floats = transposed_floats(hop, &message.pencil, own);
        add_message(&sides[SIDE_FAR], &capacities[SIDE_FAR], message);
    }
}

/* What each rank must know to write to this one. */
struct addresses {
    size_t offsets[HOP_COUNT][2];
};

/* Returns the floats that the messages need. */
static size_t place_messages(struct routes *routes, struct addresses *for_rank)
{
    size_t total = 0;
    for (int hop = 0; hop < HOP_COUNT; hop++)
        for (int side = SIDE_FAR; side >= SIDE_NEAR; side--)
            for (int i = 0; i < routes->sides[hop][side].count; i++) {
                struct message *message = &routes->sides[hop][side].all[i];
                size_t *offsets = for_rank[message->rank].offsets[hop];
                if (message->rank == routes->rank && (hop == HOP_BRICKS || side == SIDE_NEAR)) {
                    message->offset = offsets[SIDE_FAR];
                    continue;
                }
                message->offset = offsets[side] = total;
                total += (message->floats + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
            }
    return total;
}

static void address_messages(struct routes *routes, enum hop hop, enum side side,
                             const struct addresses *of_rank)
{
    struct messages *messages = &routes->sides[hop][side];
    enum side other = side == SIDE_NEAR ? SIDE_FAR : SIDE_NEAR;
    messages->outbox = allocate(messages->count, sizeof(struct channel *));
    for (int i = 0; i < messages->count; i++) {
        struct message *message = &messages->all[i];
        if (message->rank != routes->rank || hop != HOP_BRICKS)
            message->at = routes->buffer + message->offset;
        message->channels = allocate(message->overlap.length[0] + 1, sizeof(struct channel *));
        message->destination =
            (struct destination){message->rank, counter_of(hop, other),
                                 of_rank[message->rank].offsets[hop][other] * sizeof(float)};
        messages->remote_count += message->rank != routes->rank;
    }
}

void routes_open(struct routes *routes, MPI_Comm comm, const struct layout *layout,
                 const struct brick *brick, const struct pencil *own)
{
    *routes = (struct routes){0};
    MPI_Comm_rank(comm, &routes->rank);
    list_bricks(routes, comm, layout, brick, own);
    if (own) {
        list_pencils(routes, layout, HOP_ROW, own);
        list_pencils(routes, layout, HOP_COLUMN, own);
    }

    struct addresses *ours = allocate(2 * (size_t)layout->ranks, sizeof *ours);
    struct addresses *theirs = ours + layout->ranks;
    size_t floats = place_messages(routes, ours);
    MPI_Request request;
    MPI_Ialltoall(ours, sizeof *ours, MPI_BYTE, theirs, sizeof *ours, MPI_BYTE, comm, &request);
    collective_wait(&request);

    if (layout->ranks > 1)
        routes->exchange = exchange_create(comm, floats * sizeof(float), 2 * HOP_COUNT, true);
    routes->buffer = routes->exchange ? exchange_buffer(routes->exchange) : allocate_grid(floats);
    for (int hop = 0; hop < HOP_COUNT; hop++) {
        address_messages(routes, hop, SIDE_NEAR, theirs);
        address_messages(routes, hop, SIDE_FAR, theirs);
    }
    free(ours);
}

void routes_close(struct routes *routes)
{
    for (int hop = 0; hop < HOP_COUNT; hop++)
        for (int side = SIDE_NEAR; side <= SIDE_FAR; side++) {
            struct messages *messages = &routes->sides[hop][side];
            for (int i = 0; i < messages->count; i++) {
                for (int planes = 0; planes <= messages->all[i].overlap.length[0]; planes++)
                    exchange_free_channel(messages->all[i].channels[planes]);
                free(messages->all[i].channels);
            }
            free(messages->outbox);
            free(messages->all);
        }
    if (!routes->exchange)
        free(routes->buffer);
    exchange_destroy(routes->exchange);
    *routes = (struct routes){0};
}

static struct channel *find_channel(struct routes *routes, enum hop hop, struct message *message)
{
    const int *length = message->overlap.length;
    int planes = hop == HOP_BRICKS ? message_label(message)->count : 0;
    size_t floats =
        hop == HOP_BRICKS ? LABEL_FLOATS + (size_t)planes * length[1] * length[2] : message->floats;
    if (!message->channels[planes])
        message->channels[planes] = exchange_multicast(
            routes->exchange, message->at, floats * sizeof(float), 1, &message->destination);
    return message->channels[planes];
}

void routes_send(struct routes *routes, enum hop hop, enum side from)
{
    const struct messages *messages = &routes->sides[hop][from];
    int count = 0;
    /* Ranks begin with different targets, so that no one is everybody's first. */
    for (int i = 0; i < messages->count; i++) {
        struct message *message = &messages->all[(i + routes->rank) % messages->count];
        if (message->rank != routes->rank)
            messages->outbox[count++] = find_channel(routes, hop, message);
    }
    if (count > 0)
        exchange_start(routes->exchange, count, messages->outbox);
}

bool routes_arrived(struct routes *routes, enum hop hop, enum side at, int64_t round, bool wait)
{
    int senders = routes->sides[hop][at].remote_count;
    if (senders == 0)
        return true;
    struct arrival arrival = {counter_of(hop, at), round * senders};
    return (wait ? exchange_wait_any : exchange_test_any)(routes->exchange, 1, &arrival) >= 0;
}
