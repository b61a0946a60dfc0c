#include "win/cursor.h"

#include "win/copy.h"

#include <stdlib.h>

void cursor_seek(struct cursor *cursor, int64_t bytes)
{
    if (bytes == 0)
        return;
    const struct layout *layout = cursor->layout;
    int64_t repetitions = bytes / layout->length;
    for (int i = 0; i < layout->dimensions; i++) {
        cursor->index[i] = repetitions % layout->dimension[i].count;
        cursor->repetition += cursor->index[i] * layout->dimension[i].stride;
        repetitions /= layout->dimension[i].count;
    }
    cursor_skip(cursor, bytes % layout->length);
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

/* Inlined with a constant length, each piece is one load and one store. */
static inline void copy_pieces(const struct run *to, const struct run *from, int64_t count,
                               int64_t length)
{
    int64_t out = to->position, in = from->position;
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

void cursor_copy(struct cursor *to, struct cursor *from, int64_t bytes)
{
    while (bytes > 0) {
        struct run out = cursor_peek(to), in = cursor_peek(from);
        int64_t length = smaller(smaller(out.length, in.length), bytes), count = 1;
        struct run cut_out = {out.position, length, 1, 0}, cut_in = {in.position, length, 1, 0};
        if (length < bytes && (out.count > 1 || in.count > 1)) {
            cut_out = run_cut(out, length);
            cut_in = run_cut(in, length);
            count = smaller(smaller(cut_out.count, cut_in.count), bytes / length);
        }
        run_copy(&cut_out, &cut_in, count);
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
