#include "datatype/cursor.h"

#include "util/copy.h"

#include <stdlib.h>

/* Sets the indices of a layout's repetition, and returns its distance from the first. */
static int64_t find_repetition(const struct layout *layout, int64_t number, int64_t *index)
{
    int64_t distance = 0;
    for (int i = 0; i < layout->dimensions; i++) {
        index[i] = number % layout->dimension[i].count;
        distance += index[i] * layout->dimension[i].stride;
        number /= layout->dimension[i].count;
    }
    return distance;
}

static const struct layout_part *find_part(const struct layout_store *store, int64_t byte)
{
    int64_t low = 0, high = byte > 0 ? store->part_count : 1;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        if (store->parts[middle].start <= byte)
            low = middle;
        else
            high = middle;
    }
    return &store->parts[low];
}

/* Goes to the start of the leaf that holds `byte` of `layout`, and returns which of the leaf's
 * bytes that is. */
static int64_t descend(struct cursor *cursor, const struct layout *layout, int64_t base,
                       int64_t byte)
{
    while (layout_is_nested(layout)) {
        cursor->parent = layout->store;
        cursor->parent_repetition = base + layout->offset;
        if (byte >= layout->length) {
            cursor->parent_repetition +=
                find_repetition(layout, byte / layout->length, cursor->index);
            byte %= layout->length;
        }
        cursor->part = find_part(cursor->parent, byte);
        byte -= cursor->part->start;
        base = cursor->parent_repetition + cursor->part->offset;
        layout = &cursor->parent->shapes[cursor->part->shape];
    }
    cursor_enter(cursor, layout, base);
    return byte;
}

void cursor_next_leaf(struct cursor *cursor)
{
    const struct layout_store *parent = cursor->parent;
    if (parent && ++cursor->part < parent->parts + parent->part_count) {
        descend(cursor, &parent->shapes[cursor->part->shape],
                cursor->parent_repetition + cursor->part->offset, 0);
    } else {
        if (cursor->leaf_end == cursor->layout->size)
            cursor->leaf_end = 0;
        descend(cursor, cursor->layout, cursor->base, cursor->leaf_end);
    }
    cursor->leaf_end += cursor->leaf->size;
}

void cursor_find_leaf(const struct cursor *cursor, struct layout *leaf)
{
    *leaf = *cursor->leaf;
    leaf->store = NULL;
    layout_shift(leaf, cursor->parent_repetition + cursor->part->offset);
}

void cursor_seek(struct cursor *cursor, int64_t bytes)
{
    if (bytes == 0)
        return;
    if (layout_is_nested(cursor->layout)) {
        int64_t within = descend(cursor, cursor->layout, cursor->base, bytes);
        cursor->leaf_end = bytes - within + cursor->leaf->size;
        bytes = within;
    }
    const struct layout *leaf = cursor->leaf;
    cursor->repetition += find_repetition(leaf, bytes / leaf->length, cursor->index);
    cursor_skip(cursor, bytes % leaf->length);
}

void cursor_skip(struct cursor *cursor, int64_t bytes)
{
    while (bytes > 0) {
        struct run run = cursor_peek(cursor);
        int64_t length = smaller(run.length, bytes);
        int64_t count = run.count > 1 ? smaller(run.count, bytes / length) : 1;
        cursor_advance(cursor, &run, length, count);
        bytes -= length * count;
    }
}

/* Inlined with a constant length, each piece is one load and one store. A loop that short takes
 * twice the time if it happens to straddle a cache line, hence the unrolling. */
static inline void copy_pieces(const struct run *to, const struct run *from, int64_t count,
                               int64_t length)
{
    int64_t out = to->position, in = from->position;
#pragma GCC unroll 4
    for (int64_t out_step = to->stride, in_step = from->stride; count > 0; count--) {
        memmove((void *)out, (const void *)in, length);
        out += out_step;
        in += in_step;
    }
}

static void copy_long_piece(int64_t out, int64_t in, int64_t length)
{
    bool overlap = llabs(out - in) < length;
    int64_t step = !overlap && copy_would_crawl(out, in, length) ? COPY_UNAFFECTED : length;
    for (int64_t at = 0; at < length; at += step)
        memmove((void *)(out + at), (const void *)(in + at), smaller(step, length - at));
}

void run_copy(const struct run *to, const struct run *from, int64_t count)
{
    switch (to->length) {
    case 1:
        copy_pieces(to, from, count, 1);
        break;
    case 2:
        copy_pieces(to, from, count, 2);
        break;
    case 4:
        copy_pieces(to, from, count, 4);
        break;
    case 8:
        copy_pieces(to, from, count, 8);
        break;
    case 16:
        copy_pieces(to, from, count, 16);
        break;
    default:
        if (to->length <= COPY_UNAFFECTED)
            copy_pieces(to, from, count, to->length);
        else
            for (int64_t i = 0; i < count; i++)
                copy_long_piece(to->position + i * to->stride, from->position + i * from->stride,
                                to->length);
    }
}

/* Copies between one piece and the whole blocks that come next in a list, all but the list's last.
 * Returns their bytes, which both cursors have passed. */
static inline int64_t copy_blocks(struct cursor *listed, struct cursor *other, int64_t bytes,
                                  bool into_list)
{
    struct run piece = cursor_peek(other);
    const struct block *first = listed->leaf->list + listed->block, *block = first;
    const struct block *last = first + cursor_count_blocks(listed);
    char *at = (char *)piece.position;
    int64_t repetition = listed->repetition;
    for (int64_t room = smaller(piece.length, bytes); block < last; block++) {
        int64_t length = block->length;
        if (length > smaller(room, COPY_UNAFFECTED))
            break;
        char *there = (char *)(repetition + block->offset);
        copy_storing_once(into_list ? there : at, into_list ? at : there, length);
        at += length;
        room -= length;
    }
    int64_t copied = (intptr_t)at - piece.position;
    listed->block += block - first;
    if (copied)
        cursor_advance(other, &piece, copied, 1);
    return copied;
}

void cursor_copy(struct cursor *to, struct cursor *from, int64_t bytes)
{
    while (bytes > 0) {
        if (cursor_count_blocks(to) && !from->leaf->blocks)
            bytes -= copy_blocks(to, from, bytes, true);
        else if (cursor_count_blocks(from) && !to->leaf->blocks)
            bytes -= copy_blocks(from, to, bytes, false);
        if (bytes == 0)
            break;
        struct run out = cursor_peek(to), in = cursor_peek(from);
        int64_t length = smaller(smaller(out.length, in.length), bytes), count = 1;
        if (length < bytes && (out.count > 1 || in.count > 1)) {
            struct run cut_out = run_cut(out, length), cut_in = run_cut(in, length);
            count = smaller(smaller(cut_out.count, cut_in.count), bytes / length);
            run_copy(&cut_out, &cut_in, count);
        } else if (length <= COPY_UNAFFECTED) {
            copy_storing_once((char *)out.position, (const char *)in.position, length);
        } else {
            copy_long_piece(out.position, in.position, length);
        }
        cursor_advance(to, &out, length, count);
        cursor_advance(from, &in, length, count);
        bytes -= length * count;
    }
}

void cursor_pack(void *to, struct cursor *from, int64_t bytes)
{
    struct layout layout;
    struct cursor flat;
    layout_set_flat(&layout, bytes);
    cursor_start(&flat, &layout, (intptr_t)to);
    cursor_copy(&flat, from, bytes);
}

void cursor_unpack(struct cursor *to, const void *from, int64_t bytes)
{
    struct layout layout;
    struct cursor flat;
    layout_set_flat(&layout, bytes);
    cursor_start(&flat, &layout, (intptr_t)from);
    cursor_copy(to, &flat, bytes);
}

int64_t cursor_collect(struct cursor *cursor, struct block *pieces, int *count, int64_t bytes,
                       int64_t unit)
{
    int room = *count, used = 0;
    int64_t taken = 0;
    const struct block *next =
        cursor_count_blocks(cursor) ? cursor->leaf->list + cursor->block : NULL;
    for (int64_t most = smaller(cursor_count_blocks(cursor), room - 2);
         used < most && next[used].length <= bytes - taken; used++) {
        pieces[used] = (struct block){cursor->repetition + next[used].offset, next[used].length};
        taken += next[used].length;
    }
    cursor->block += used;
    while (taken < bytes && used < room) {
        /* Keep two places for finishing the unit that is under way. */
        if (used == room - 2)
            bytes = smaller(bytes, round_up(taken + 1, unit));
        struct run run = cursor_peek(cursor);
        int64_t length = smaller(run.length, bytes - taken);
        pieces[used++] = (struct block){run.position, length};
        cursor_advance(cursor, &run, length, 1);
        taken += length;
    }
    *count = used;
    return taken;
}
