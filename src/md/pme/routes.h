/* The buffers and channels between ranks, which are set up once for a set of regions.
 *
 * Data crosses up to three hops on its way out and the same ones on its way back. A hop takes a
 * block from a rank's near side to another's far side, and the answer overwrites the block where it
 * came from. Nobody sends again before it has had the answer, so no buffer is overwritten early.
 * What a rank would send to itself stays where it is. */
#ifndef MD_PME_ROUTES_H
#define MD_PME_ROUTES_H

#include "md/exchange/exchange.h"
#include "md/pme/layout.h"

enum hop {
    HOP_BRICKS, /* from bricks to pencils; packed as the overlap says */
    HOP_ROW,    /* within a row of pencils; [x][ky][z] with row_width() complex numbers to a line */
    HOP_COLUMN, /* within a column; [x][ky][kz] in planes of plane_step() floats */
    HOP_COUNT,
};

/* Also the side that sends: the near one on the way out, and the far one on the way back. */
enum side { SIDE_NEAR, SIDE_FAR };

/* A brick has room for atoms that have strayed, and so its outer planes are mostly empty. A message
 * of HOP_BRICKS starts with the range of its packed planes that follow, in a cache line of its own,
 * and only so much of it travels. */
#define LABEL_FLOATS 16

struct message {
    int rank;
    size_t offset, floats;
    struct destination destination;
    struct channel **channels; /* by the number of planes; each is made when first needed */
    float *at;                 /* NULL for the overlap of a rank's own brick and pencil */
    struct pencil pencil;      /* the other rank's, where it has to have one */
    struct overlap overlap;    /* only for HOP_BRICKS */
};

struct messages {
    int count, remote_count;
    struct message *all;
    struct channel **outbox;
};

struct routes {
    int rank;
    struct exchange *exchange; /* NULL for a lone rank, whose buffer is its own */
    float *buffer;
    /* The far messages of HOP_COLUMN follow each other without gaps, and so hold all x. */
    struct messages sides[HOP_COUNT][2];
};

static inline struct range *message_label(const struct message *message)
{
    return (struct range *)message->at;
}

static inline int row_width(const struct pencil *pencil)
{
    return round_up(pencil->z.count, 8);
}

static inline int column_width(const struct pencil *pencil)
{
    return round_up(pencil->kz.count, 4);
}

/* An odd number of cache lines, so that a line along x uses every set of the cache. */
static inline size_t plane_step(const struct pencil *pencil)
{
    return (((size_t)pencil->ky.count * column_width(pencil) + 7) / 8 | 1) * 16;
}

/* Both are collective. `own` is NULL on a rank without a pencil. */
void routes_open(struct routes *routes, MPI_Comm comm, const struct layout *layout,
                 const struct brick *brick, const struct pencil *own);
void routes_close(struct routes *routes);

void routes_send(struct routes *routes, enum hop hop, enum side from);

/* Whether all of a side's messages have come for the `round`th time. With `wait` they always have.
 */
bool routes_arrived(struct routes *routes, enum hop hop, enum side at, int64_t round, bool wait);

#endif
