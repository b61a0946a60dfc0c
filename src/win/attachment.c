#include "win/attachment.h"

#include "node/error.h"
#include "node/job.h"
#include "win/arena.h"
#include "win/cursor.h"

#include <inttypes.h>

/* In order of address. The standard forbids overlaps but the hosts allow them, so a search goes
 * back for as long as an earlier entry could reach far enough. */
struct entry {
    struct span span;
    int64_t furthest_end; /* of this and all earlier entries */
};

static struct entry *table_of(const struct control *control)
{
    return view_reach(control->holder, control->table,
                      control->table_capacity * (int64_t)sizeof(struct entry));
}

/* Returns how many entries start at or below `address`. */
static int64_t count_up_to(const struct entry *table, int64_t count, int64_t address)
{
    int64_t low = 0;
    while (low < count) {
        int64_t middle = low + (count - low) / 2;
        if (table[middle].span.address <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void update_ends(struct entry *table, int64_t from, int64_t count)
{
    for (int64_t i = from; i < count; i++)
        table[i].furthest_end =
            larger(i ? table[i - 1].furthest_end : 0, table[i].span.address + table[i].span.size);
}

void attachment_clear(struct control *control)
{
    if (control->table_capacity)
        arena_free(control->table, control->table_capacity * (int64_t)sizeof(struct entry));
}

static int grow(struct control *control)
{
    int64_t offset, capacity = larger(2 * control->table_capacity, 128);
    struct entry *table;
    int error = arena_allocate(capacity * (int64_t)sizeof *table, &offset, &table);
    if (error)
        return error;
    if (control->table_count)
        memcpy(table, table_of(control), control->table_count * sizeof *table);
    attachment_clear(control);
    control->table = offset;
    control->table_capacity = capacity;
    return MPI_SUCCESS;
}

int attachment_add(struct control *control, const void *memory, int64_t size)
{
    if (size < 0)
        return FAIL(MPI_ERR_SIZE, "the size %" PRId64 " is negative", size);
    latch_take(&control->table_latch, true);
    int error = control->table_count == control->table_capacity ? grow(control) : MPI_SUCCESS;
    if (!error) {
        struct entry *table = table_of(control);
        int64_t at = count_up_to(table, control->table_count, (intptr_t)memory);
        memmove(table + at + 1, table + at, (control->table_count++ - at) * sizeof *table);
        table[at].span = (struct span){(intptr_t)memory, size, view_offset_of(memory, size)};
        update_ends(table, at, control->table_count);
    }
    latch_drop(&control->table_latch, true);
    return error ? MPI_ERR_RMA_ATTACH : MPI_SUCCESS;
}

int attachment_remove(struct control *control, const void *memory)
{
    struct entry *table = table_of(control);
    int64_t at = count_up_to(table, control->table_count, (intptr_t)memory) - 1;
    if (at < 0 || table[at].span.address != (intptr_t)memory)
        return FAIL(MPI_ERR_BASE, "nothing is attached at %p", memory);
    latch_take(&control->table_latch, true);
    memmove(table + at, table + at + 1, (--control->table_count - at) * sizeof *table);
    update_ends(table, at, control->table_count);
    latch_drop(&control->table_latch, true);
    return MPI_SUCCESS;
}

static const struct span *find_one(const struct entry *table, int64_t count, int64_t low,
                                   int64_t high)
{
    for (int64_t i = count_up_to(table, count, low) - 1; i >= 0 && table[i].furthest_end >= high;
         i--)
        if (table[i].span.address + table[i].span.size >= high)
            return &table[i].span;
    return NULL;
}

/* Attachments that touch count as one. */
static bool covers(const struct entry *table, int64_t count, int64_t low, int64_t high)
{
    while (low < high) {
        int64_t at = count_up_to(table, count, low) - 1;
        if (at < 0 || table[at].furthest_end <= low)
            return false;
        low = table[at].furthest_end;
    }
    return true;
}

static bool covers_each_piece(const struct entry *table, int64_t count, const struct layout *layout)
{
    struct cursor cursor;
    cursor_start(&cursor, layout, 0);
    for (int64_t left = layout->size; left > 0;) {
        struct run run = cursor_peek(&cursor);
        int64_t last = run.position + (run.count - 1) * run.stride;
        if (!covers(table, count, smaller(run.position, last),
                    larger(run.position, last) + run.length)) {
            if (!covers(table, count, run.position, run.position + run.length))
                return false;
            run.count = 1;
        }
        cursor_advance(&cursor, &run, run.length, run.count);
        left -= run.length * run.count;
    }
    return true;
}

int attachment_find(struct control *control, const struct layout *layout, struct span *span)
{
    latch_take(&control->table_latch, false);
    const struct entry *table = table_of(control);
    if (!table) {
        latch_drop(&control->table_latch, false);
        return MPI_ERR_NO_MEM;
    }
    int64_t count = control->table_count;
    const struct span *one = find_one(table, count, layout->low, layout->high);
    *span = one ? *one : (struct span){layout->low, layout->high - layout->low, NOT_IN_ARENA};
    bool attached = one || covers_each_piece(table, count, layout);
    latch_drop(&control->table_latch, false);
    if (!attached)
        return FAIL(MPI_ERR_RMA_RANGE,
                    "rank %d has not attached all of the memory from %#" PRIx64 " to %#" PRIx64,
                    job.processes[control->holder].rank, layout->low, layout->high);
    return MPI_SUCCESS;
}
