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

static int count_columns(const struct meeting *meeting)
{
    int columns = 1;
    while (columns * columns < meeting->nodes)
        columns++;
    return columns;
}

/* That of the source's own row, unless the row is the last and ends too soon. */
static int relay_of(const struct meeting *meeting, int columns, int source, int column)
{
    int row = source / columns;
    if (row > 0 && row * columns + column >= meeting->nodes)
        row = source % columns % row;
    return row * columns + column;
}

/* Returns the first node after `source` whose pieces pass through `relay`, or the count of nodes.
 */
static int next_source(const struct meeting *meeting, int relay, int source)
{
    int columns = count_columns(meeting), row = relay - relay % columns;
    int last_row = (meeting->nodes - 1) / columns * columns;
    for (source = (int)larger(source + 1, row); source < meeting->nodes; source++) {
        if (source == row + columns)
            source = last_row;
        if (relay_of(meeting, columns, source, relay % columns) == relay)
            break;
    }
    return source;
}

static int64_t piece_size(const struct round *round)
{
    return round->terms.spoiled ? 0 : round->slice.bytes;
}

static int64_t block_size(const struct round *round, int from, int to)
{
    return piece_size(round) * meeting_population(&round->meeting, from) *
           meeting_population(&round->meeting, to);
}

static int none(const struct meeting *meeting)
{
    (void)meeting;
    return 0;
}

static char *pack_block(const struct round *round, int to, char *at)
{
    const struct meeting *meeting = &round->meeting;
    int64_t piece = piece_size(round);
    for (int member = 0; member < meeting_population(meeting, meeting->node) && piece; member++) {
        const char *pieces = meeting_contribution(meeting, member) + round->slice.start;
        for (int i = meeting->first[to]; i < meeting->first[to + 1]; i++, at += piece)
            memcpy(at, pieces + meeting->ranks[i] * round->terms.bytes, piece);
    }
    return at;
}

static void along_row(struct round *round, struct parcel *const *parcels, int count)
{
    (void)parcels, (void)count;
    const struct meeting *meeting = &round->meeting;
    int columns = count_columns(meeting);
    /* Each node starts with another column, so that none gets all first parcels. */
    for (int turn = 1; turn <= columns; turn++) {
        int column = (meeting->node + turn) % columns;
        int64_t bytes = 0;
        for (int to = column; to < meeting->nodes; to += columns)
            bytes += block_size(round, meeting->node, to);
        struct parcel *parcel = parcel_new(bytes);
        char *at = parcel->data;
        for (int to = column; to < meeting->nodes; to += columns)
            at = pack_block(round, to, at);
        round_send(round, relay_of(meeting, columns, meeting->node, column), round->stage + 1,
                   parcel);
    }
}

static int count_sources(const struct meeting *meeting)
{
    int count = 0;
    for (int source = -1; (source = next_source(meeting, meeting->node, source)) < meeting->nodes;)
        count++;
    return count;
}

static void along_column(struct round *round, struct parcel *const *parcels, int count)
{
    const struct meeting *meeting = &round->meeting;
    int columns = count_columns(meeting);
    int64_t *taken = allocate_or_die(count, sizeof *taken);
    for (int to = meeting->node % columns; to < meeting->nodes; to += columns) {
        int64_t bytes = 0;
        for (int i = 0; i < count; i++)
            bytes += block_size(round, parcels[i]->node, to);
        struct parcel *parcel = parcel_new(bytes);
        char *at = parcel->data;
        for (int i = 0; i < count; i++) {
            int64_t block = block_size(round, parcels[i]->node, to);
            round_expect(parcels[i], block <= parcels[i]->bytes - taken[i]);
            at = mempcpy(at, parcels[i]->data + taken[i], block);
            taken[i] += block;
        }
        round_send(round, to, round->stage + 1, parcel);
    }
    free(taken);
}

static int count_relays(const struct meeting *meeting)
{
    int columns = count_columns(meeting);
    return (meeting->nodes - meeting->node % columns + columns - 1) / columns;
}

/* Sets `rows` to where each rank's pieces for this node are. */
static void find_rows(const struct round *round, const struct parcel *parcel, const char **rows)
{
    const struct meeting *meeting = &round->meeting;
    const char *at = parcel->data;
    int64_t row = piece_size(round) * meeting_population(meeting, meeting->node);
    for (int from = -1; (from = next_source(meeting, parcel->node, from)) < meeting->nodes;) {
        for (int i = meeting->first[from]; i < meeting->first[from + 1]; i++) {
            round_expect(parcel, row <= parcel->data + parcel->bytes - at);
            rows[meeting->ranks[i]] = at;
            at += row;
        }
    }
}

static void hand_out(struct round *round, struct parcel *const *parcels, int count)
{
    const struct meeting *meeting = &round->meeting;
    int64_t piece = piece_size(round);
    const char **rows = allocate_or_die(meeting->size, sizeof *rows);
    char *result = resize_or_die(NULL, meeting->size * piece, 1);
    for (int i = 0, columns = count_columns(meeting); i < count; i++) {
        round_expect(parcels[i], parcels[i]->node == meeting->node % columns + i * columns);
        find_rows(round, parcels[i], rows);
    }
    for (int member = 0; member < meeting_population(meeting, meeting->node) && piece; member++) {
        for (int rank = 0; rank < meeting->size; rank++)
            memcpy(result + rank * piece, rows[rank] + member * piece, piece);
        meeting_deliver(meeting, member, round->slice, result);
    }
    free(result);
    free(rows);
}

static int64_t longest_slice(const struct round *round)
{
    const struct meeting *meeting = &round->meeting;
    int64_t fullest = 1;
    for (int node = 0; node < meeting->nodes; node++)
        fullest = larger(fullest, meeting_population(meeting, node));
    return larger(MOST_FROM_A_NODE / meeting->size / fullest, 1);
}

const struct algorithm mesh_algorithm = {
    longest_slice, {{none, along_row}, {count_sources, along_column}, {count_relays, hand_out}}};
