/* An all-to-all over a 2-D mesh of the N nodes, with about sqrt(N) in a row.
 *
 * A node sends each column's pieces to one node of that column, which sorts them with those of its
 * other sources and passes them along the column. What one node has for another is a block of
 * pieces, by sending rank and then by receiving rank. */
#include "coll/round.h"
#include "util/base.h"
#include "util/log.h"

#include <stdlib.h>

#define MOST_FROM_A_NODE (4 * MIB)

static int count_columns(const struct node_coll *coll)
{
    int columns = 1;
    while (columns * columns < coll->nodes)
        columns++;
    return columns;
}

/* That of the source's own row, unless the row is the last and ends too soon. */
static int relay_of(const struct node_coll *coll, int columns, int source, int column)
{
    int row = source / columns;
    if (row > 0 && row * columns + column >= coll->nodes)
        row = source % columns % row;
    return row * columns + column;
}

/* Returns the first node after `source` whose pieces pass through `relay`, or the count of nodes.
 */
static int next_source(const struct node_coll *coll, int relay, int source)
{
    int columns = count_columns(coll), row = relay - relay % columns;
    int last_row = (coll->nodes - 1) / columns * columns;
    for (source = (int)larger(source + 1, row); source < coll->nodes; source++) {
        if (source == row + columns)
            source = last_row;
        if (relay_of(coll, columns, source, relay % columns) == relay)
            break;
    }
    return source;
}

static int64_t piece_size(const struct round *round)
{
    return round->args.spoiled ? 0 : round->slice.bytes;
}

static int64_t block_size(const struct round *round, int from, int to)
{
    return piece_size(round) * node_coll_population(&round->coll, from) *
           node_coll_population(&round->coll, to);
}

static int none(const struct node_coll *coll)
{
    (void)coll;
    return 0;
}

static char *pack_block(const struct round *round, int to, char *at)
{
    const struct node_coll *coll = &round->coll;
    int64_t piece = piece_size(round);
    for (int member = 0; member < node_coll_population(coll, coll->node) && piece; member++) {
        const char *pieces = node_coll_contribution(coll, member) + round->slice.start;
        for (int i = coll->first[to]; i < coll->first[to + 1]; i++, at += piece)
            memcpy(at, pieces + coll->ranks[i] * round->args.bytes, piece);
    }
    return at;
}

static void along_row(struct round *round, struct coll_msg *const *msgs, int count)
{
    (void)msgs, (void)count;
    const struct node_coll *coll = &round->coll;
    int columns = count_columns(coll);
    /* Each node starts with another column, so that none gets all first messages. */
    for (int turn = 1; turn <= columns; turn++) {
        int column = (coll->node + turn) % columns;
        int64_t bytes = 0;
        for (int to = column; to < coll->nodes; to += columns)
            bytes += block_size(round, coll->node, to);
        struct coll_msg *msg = coll_msg_new(bytes);
        char *at = msg->data;
        for (int to = column; to < coll->nodes; to += columns)
            at = pack_block(round, to, at);
        round_send(round, relay_of(coll, columns, coll->node, column), round->stage + 1, msg);
    }
}

static int count_sources(const struct node_coll *coll)
{
    int count = 0;
    for (int source = -1; (source = next_source(coll, coll->node, source)) < coll->nodes;)
        count++;
    return count;
}

static void along_column(struct round *round, struct coll_msg *const *msgs, int count)
{
    const struct node_coll *coll = &round->coll;
    int columns = count_columns(coll);
    int64_t *taken = allocate_or_die(count, sizeof *taken);
    for (int to = coll->node % columns; to < coll->nodes; to += columns) {
        int64_t bytes = 0;
        for (int i = 0; i < count; i++)
            bytes += block_size(round, msgs[i]->node, to);
        struct coll_msg *msg = coll_msg_new(bytes);
        char *at = msg->data;
        for (int i = 0; i < count; i++) {
            int64_t block = block_size(round, msgs[i]->node, to);
            round_expect(msgs[i], block <= msgs[i]->bytes - taken[i]);
            at = mempcpy(at, msgs[i]->data + taken[i], block);
            taken[i] += block;
        }
        round_send(round, to, round->stage + 1, msg);
    }
    free(taken);
}

static int count_relays(const struct node_coll *coll)
{
    int columns = count_columns(coll);
    return (coll->nodes - coll->node % columns + columns - 1) / columns;
}

/* Sets `rows` to where each rank's pieces for this node are. */
static void find_rows(const struct round *round, const struct coll_msg *msg, const char **rows)
{
    const struct node_coll *coll = &round->coll;
    const char *at = msg->data;
    int64_t row = piece_size(round) * node_coll_population(coll, coll->node);
    for (int from = -1; (from = next_source(coll, msg->node, from)) < coll->nodes;) {
        for (int i = coll->first[from]; i < coll->first[from + 1]; i++) {
            round_expect(msg, row <= msg->data + msg->bytes - at);
            rows[coll->ranks[i]] = at;
            at += row;
        }
    }
}

static void hand_out(struct round *round, struct coll_msg *const *msgs, int count)
{
    const struct node_coll *coll = &round->coll;
    int64_t piece = piece_size(round);
    const char **rows = allocate_or_die(coll->size, sizeof *rows);
    char *result = resize_or_die(NULL, coll->size * piece, 1);
    for (int i = 0, columns = count_columns(coll); i < count; i++) {
        round_expect(msgs[i], msgs[i]->node == coll->node % columns + i * columns);
        find_rows(round, msgs[i], rows);
    }
    for (int member = 0; member < node_coll_population(coll, coll->node) && piece; member++) {
        for (int rank = 0; rank < coll->size; rank++)
            memcpy(result + rank * piece, rows[rank] + member * piece, piece);
        node_coll_deliver(coll, member, round->slice, result);
    }
    free(result);
    free(rows);
}

static int64_t longest_slice(const struct round *round)
{
    const struct node_coll *coll = &round->coll;
    int64_t fullest = 1;
    for (int node = 0; node < coll->nodes; node++)
        fullest = larger(fullest, node_coll_population(coll, node));
    return larger(MOST_FROM_A_NODE / coll->size / fullest, 1);
}

const struct algorithm mesh_algorithm = {
    longest_slice, {{none, along_row}, {count_sources, along_column}, {count_relays, hand_out}}};
