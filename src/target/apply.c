#include "target/apply.h"

#include "target/stripes.h"
#include "util/copy.h"
#include "util/log.h"

#include <stdlib.h>

enum { SMALL_STAGE = 256, LARGE_STAGE = 4 * GRANULE };

/* The most that goes to the kernel at once when nothing is staged. */
#define LARGEST_CROSSING (64 * MIB)

static void combine(struct action action, const struct run *target, const struct run *origin,
                    int64_t count)
{
    if (action.op == OP_REPLACE) {
        run_copy(target, origin, count);
        return;
    }
    kernel *function = element_kinds[action.element].kernels[action.op];
    for (int64_t i = 0; i < count; i++)
        function((char *)(target->position + i * target->stride),
                 (const char *)(origin->position + i * origin->stride), target->length);
}

/* Shortens a run of the target to the elements that start in its first granule. */
static struct run within_granule(struct run run, int64_t element)
{
    int64_t room = stripe_room(run.position);
    if (run.length > room) {
        run.length = round_up(room, element);
        run.count = 1;
    } else if (run.count > 1) {
        run.count = run.stride > 0 ? smaller(run.count, (room - run.length) / run.stride + 1) : 1;
    }
    return run;
}

void apply_release_stripe(struct held_stripe *held)
{
    if (held->stripe)
        latch_drop(held->stripe, held->writing);
    held->stripe = NULL;
}

/* Holds one stripe at a time, and so can be in no deadlock. */
static void take_stripe(struct held_stripe *held, const struct region *region, int64_t position,
                        bool writing)
{
    struct latch *stripe = &region->stripes[stripe_at(position)];
    if (stripe == held->stripe && writing == held->writing)
        return;
    apply_release_stripe(held);
    latch_take(stripe, writing);
    *held = (struct held_stripe){stripe, writing};
}

static uint64_t stripes_under(int64_t position, int64_t length)
{
    _Static_assert(STRIPES == 64, "one bit for each stripe");
    uint64_t stripes = 0;
    for (int64_t at = position; at < position + length; at += stripe_room(at))
        stripes |= UINT64_C(1) << stripe_at(at);
    return stripes;
}

/* In ascending order, like everyone else who takes several. */
static void take_stripes(const struct region *region, uint64_t stripes, bool writing)
{
    for (; stripes; stripes &= stripes - 1)
        latch_take(&region->stripes[__builtin_ctzll(stripes)], writing);
}

static void drop_stripes(const struct region *region, uint64_t stripes, bool writing)
{
    for (; stripes; stripes &= stripes - 1)
        latch_drop(&region->stripes[__builtin_ctzll(stripes)], writing);
}

/* The short blocks of a list lie all over, and to change stripes for each would take longer than
 * the arithmetic. Returns the bytes of those that it has done, from one piece of the origin's. */
static int64_t accumulate_blocks(struct action action, const struct region *region,
                                 struct cursor *target, struct cursor *origin, int64_t bytes)
{
    struct run in = cursor_peek(origin);
    const struct block *blocks = target->leaf->list + target->block;
    int64_t most = smaller(cursor_count_blocks(target), REGION_PIECES), count = 0, done = 0;
    uint64_t stripes = 0;
    for (int64_t room = smaller(smaller(in.length, bytes), GRANULE);
         count < most && blocks[count].length <= room; count++) {
        stripes |= stripes_under(target->repetition + blocks[count].offset, blocks[count].length);
        room -= blocks[count].length;
    }
    kernel *function = element_kinds[action.element].kernels[action.op];
    take_stripes(region, stripes, true);
    for (int64_t i = 0; i < count; done += blocks[i++].length)
        function((char *)(target->repetition + blocks[i].offset),
                 (const char *)(in.position + done), blocks[i].length);
    drop_stripes(region, stripes, true);
    target->block += count;
    if (done)
        cursor_advance(origin, &in, done, 1);
    return done;
}

static void accumulate_in_place(struct action action, const struct region *region,
                                struct cursor *target, struct cursor *origin, struct cursor *result,
                                int64_t bytes)
{
    bool writes = action.op != OP_NO_OP;
    struct held_stripe held = {0};
    while (bytes > 0) {
        if (action.op > OP_REPLACE && !action.fetches && cursor_count_blocks(target) > 1 &&
            layout_is_flat(origin->leaf)) {
            apply_release_stripe(&held);
            int64_t done = accumulate_blocks(action, region, target, origin, bytes);
            bytes -= done;
            if (done)
                continue;
        }
        struct run at = cursor_peek(target);
        struct run in = writes ? cursor_peek(origin) : at;
        struct run out = action.fetches ? cursor_peek(result) : at;
        int64_t length = smaller(smaller(at.length, bytes), smaller(in.length, out.length));
        struct run step = within_granule(run_cut(at, length), element_kinds[action.element].size);
        struct run step_in = {in.position, step.length, 1, 0};
        struct run step_out = {out.position, step.length, 1, 0};
        int64_t count = 1;
        if (step.count > 1) {
            step_in = run_cut(in, step.length);
            step_out = run_cut(out, step.length);
            count = smaller(smaller(step.count, bytes / step.length),
                            smaller(step_in.count, step_out.count));
        }

        take_stripe(&held, region, at.position, writes);
        if (action.fetches) {
            run_copy(&step_out, &step, count);
            cursor_advance(result, &out, step.length, count);
        }
        if (writes) {
            combine(action, &step, &step_in, count);
            cursor_advance(origin, &in, step.length, count);
        }
        cursor_advance(target, &at, step.length, count);
        bytes -= step.length * count;
    }
    apply_release_stripe(&held);
}

/* Part of an operation, on memory that we cannot compute in. */
struct batch {
    struct block pieces[REGION_PIECES];
    int count;
    int64_t bytes;
    bool always_staged;
    char *old, *supplied; /* room for `bytes` each */
};

static uint64_t stripes_of(const struct batch *batch)
{
    uint64_t stripes = 0;
    for (const struct block *piece = batch->pieces; piece < batch->pieces + batch->count; piece++)
        stripes |= stripes_under(piece->offset, piece->length);
    return stripes;
}

/* Returns our side's next bytes if they can go without staging. */
static char *take_as_it_lies(struct cursor *ours, const struct batch *batch)
{
    return batch->always_staged ? NULL : cursor_take_flat(ours, batch->bytes);
}

static int apply_batch(struct action action, const struct region *region, struct batch *batch,
                       struct cursor *origin, struct cursor *result)
{
    bool writes = action.op != OP_NO_OP;
    bool computes = writes && action.op != OP_REPLACE;
    char *supplied = writes ? take_as_it_lies(origin, batch) : NULL;
    if (writes && !supplied)
        cursor_pack(supplied = batch->supplied, origin, batch->bytes);
    char *old = action.fetches && !computes ? take_as_it_lies(result, batch) : NULL;
    if (!old)
        old = batch->old;

    uint64_t stripes = action.atomic ? stripes_of(batch) : 0;
    take_stripes(region, stripes, writes);
    int error = MPI_SUCCESS;
    if (action.fetches || computes)
        error = region_read(region, batch->pieces, batch->count, old);
    if (!error && action.fetches && old == batch->old)
        cursor_unpack(result, old, batch->bytes);
    /* A failed swap stores nothing, since the target may be storing there itself. */
    bool idle = action.op == OP_SWAP_IF_EQUAL && !error &&
                memcmp(old, supplied + batch->bytes, batch->bytes) != 0;
    if (!error && writes && !idle) {
        if (computes)
            element_kinds[action.element].kernels[action.op](old, supplied, batch->bytes);
        error = region_write(region, batch->pieces, batch->count, computes ? old : supplied);
    }
    drop_stripes(region, stripes, writes);
    return error;
}

static bool has_overlaps(const struct batch *batch)
{
    const struct block *pieces = batch->pieces;
    int64_t end = INT64_MIN;
    for (int i = 0; i < batch->count; i++) {
        for (int j = 0; j < i && pieces[i].offset < end; j++)
            if (pieces[j].offset < pieces[i].offset + pieces[i].length &&
                pieces[i].offset < pieces[j].offset + pieces[j].length)
                return true;
        end = larger(end, pieces[i].offset + pieces[i].length);
    }
    return false;
}

/* MPI forbids a target type that names an element twice, but that is the usual scatter-add and the
 * MPI libraries apply each update. In one batch the last would overwrite the others. */
static int apply_piece_by_piece(struct action action, const struct region *region,
                                struct batch *batch, struct cursor *origin, struct cursor *result)
{
    int error = MPI_SUCCESS, count = batch->count;
    int64_t bytes = batch->bytes;
    batch->count = 1;
    for (int i = 0; i < count && !error; i++) {
        batch->pieces[0] = batch->pieces[i];
        batch->bytes = batch->pieces[0].length;
        error = apply_batch(action, region, batch, origin, result);
    }
    batch->bytes = bytes;
    return error;
}

/* For another process's private memory, and for elements with a hole in them. */
static int apply_in_batches(struct action action, const struct region *region,
                            struct cursor *target, struct cursor *origin, struct cursor *result,
                            int64_t bytes)
{
    int64_t unit = action.atomic ? element_kinds[action.element].size : 1;
    struct batch batch;
    struct cursor *ours = action.fetches ? result : origin;
    int64_t here = cursor_peek(ours).position, there = cursor_peek(target).position;
    batch.always_staged =
        action.op <= OP_REPLACE && (action.fetches ? copy_would_crawl(here, there, bytes)
                                                   : copy_would_crawl(there, here, bytes));
    bool unstaged = !action.atomic && !batch.always_staged && layout_is_flat(ours->layout);
    int64_t most = unstaged ? LARGEST_CROSSING : smaller(bytes, LARGE_STAGE / unit * unit);
    char small[2 * SMALL_STAGE];
    char *room =
        unstaged || most <= SMALL_STAGE ? NULL : resize_or_die(NULL, 1, 2 * most + COPY_SLACK);
    batch.old = room ? copy_safe_place(room) : small;
    batch.supplied = batch.old + (unstaged ? 0 : most);

    int error = MPI_SUCCESS;
    for (; bytes > 0 && !error; bytes -= batch.bytes) {
        batch.count = REGION_PIECES;
        batch.bytes =
            cursor_collect(target, batch.pieces, &batch.count, smaller(bytes, most), unit);
        bool apart =
            action.op > OP_REPLACE && action.element != ELEMENT_SHORT_INT && has_overlaps(&batch);
        error =
            (apart ? apply_piece_by_piece : apply_batch)(action, region, &batch, origin, result);
    }
    free(room);
    return error;
}

int apply(struct action action, const struct region *region, struct cursor *target,
          struct cursor *origin, struct cursor *result, int64_t bytes)
{
    if (region->pid || (action.atomic && action.element == ELEMENT_SHORT_INT))
        return apply_in_batches(action, region, target, origin, result, bytes);
    if (action.atomic)
        accumulate_in_place(action, region, target, origin, result, bytes);
    else if (action.fetches)
        cursor_copy(result, target, bytes);
    else
        cursor_copy(target, origin, bytes);
    return MPI_SUCCESS;
}

int apply_packed(struct action action, const struct region *region, const struct layout *layout,
                 int64_t skip, int64_t bytes, const char *supplied, char *fetched)
{
    struct layout flat;
    struct cursor target, origin, result;
    layout_set_flat(&flat, 2 * bytes);
    cursor_start(&target, layout, region->base);
    cursor_seek(&target, skip);
    cursor_start(&origin, &flat, (intptr_t)supplied);
    cursor_start(&result, &flat, (intptr_t)fetched);
    return apply(action, region, &target, &origin, &result, bytes);
}

int apply_flat(struct action action, const struct region *region, int64_t offset, int64_t bytes,
               const char *supplied, char *fetched, struct held_stripe *held)
{
    if (region->pid || (action.atomic && bytes > stripe_room(region->base + offset))) {
        struct layout layout;
        layout_set_flat(&layout, bytes);
        layout.offset = offset;
        apply_release_stripe(held);
        return apply_packed(action, region, &layout, 0, bytes, supplied, fetched);
    }
    char *target = (char *)(region->base + offset);
    if (action.atomic)
        take_stripe(held, region, region->base + offset, action.op != OP_NO_OP);
    if (action.fetches)
        memmove(fetched, target, bytes);
    if (action.op == OP_REPLACE)
        copy_storing_once(target, supplied, bytes);
    else if (action.op != OP_NO_OP)
        element_kinds[action.element].kernels[action.op](target, supplied, bytes);
    return MPI_SUCCESS;
}
