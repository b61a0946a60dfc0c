#include "target/attachment.h"

#include "datatype/cursor.h"
#include "job/error.h"
#include "job/job.h"
#include "memory/view.h"

#include <inttypes.h>

/* Some of the largest pieces of private memory that this process has attached. */
static struct known {
    const struct control *control;
    _Atomic int64_t low, high;
} known[8];

static void note_known(const struct control *control, int64_t low, int64_t high)
{
    struct known *least = known;
    for (struct known *other = known; other < known + COUNT_OF(known); other++)
        if (other->high - other->low < least->high - least->low)
            least = other;
    if (least->high - least->low >= high - low)
        return;
    least->control = control;
    least->high = 0;
    least->low = low;
    least->high = high;
}

/* Without `memory`, all of the window's. */
static void forget_known(const struct control *control, const void *const *memory)
{
    for (struct known *one = known; one < known + COUNT_OF(known); one++)
        if (one->control == control && (!memory || one->low == (intptr_t)*memory))
            one->low = one->high = 0;
}

bool attachment_is_known(int64_t low, int64_t high)
{
    for (const struct known *one = known; one < known + COUNT_OF(known); one++)
        if (one->low <= low && high <= one->high)
            return true;
    return false;
}

/* Memory that finds no room here is reached as if it were private. */
static void note_mapped(struct control *control, struct span added)
{
    struct span *span = control->mapped, *end = span + control->mapped_count;
    while (span < end && span->address - span->offset != added.address - added.offset)
        span++;
    if (span < end) {
        int64_t low = smaller(span->address, added.address);
        int64_t high = larger(span->address + span->size, added.address + added.size);
        *span = (struct span){low, high - low, smaller(span->offset, added.offset)};
    } else if (control->mapped_count < (int)COUNT_OF(control->mapped)) {
        control->mapped[control->mapped_count++] = added;
    }
}

int attachment_add(struct control *control, const void *memory, int64_t size)
{
    struct span span = {(intptr_t)memory, size, NOT_IN_ARENA};
    int64_t end;
    if (size < 0 || __builtin_add_overflow(span.address, size, &end))
        return FAIL(MPI_ERR_SIZE, "the size %" PRId64 " is negative, or beyond any memory", size);
    span.offset = view_offset_of(memory, size);
    if (span.offset == NOT_IN_ARENA)
        note_known(control, span.address, end);
    if (span.offset == NOT_IN_ARENA && !control->lists_attachments)
        return MPI_SUCCESS;
    latch_take(&control->table_latch, true);
    if (span.offset != NOT_IN_ARENA)
        note_mapped(control, span);
    int error = control->lists_attachments
                    ? interval_tree_add(&control->attachments, span.address, end)
                    : MPI_SUCCESS;
    latch_drop(&control->table_latch, true);
    return error ? MPI_ERR_RMA_ATTACH : MPI_SUCCESS;
}

void attachment_remove(struct control *control, const void *memory)
{
    forget_known(control, &memory);
    if (!control->lists_attachments)
        return;
    latch_take(&control->table_latch, true);
    bool found = interval_tree_remove(&control->attachments, (intptr_t)memory);
    latch_drop(&control->table_latch, true);
    if (!found)
        error_tolerate("a detach of %p, where nothing is attached", memory);
}

void attachment_clear(struct control *control)
{
    forget_known(control, NULL);
    interval_tree_clear(&control->attachments);
}

static bool is_attached(const struct control *control, const struct layout *layout)
{
    if (interval_tree_covers(&control->attachments, control->owner, layout->low, layout->high))
        return true;
    struct cursor cursor;
    cursor_start(&cursor, layout, 0);
    for (int64_t left = layout->size; left > 0;) {
        struct run run = cursor_peek(&cursor);
        if (!interval_tree_covers(&control->attachments, control->owner, run.position,
                                  run.position + run.length))
            return false;
        cursor_advance(&cursor, &run, run.length, 1);
        left -= run.length;
    }
    return true;
}

struct span attachment_find(struct control *control, const struct layout *layout)
{
    struct span found = {layout->low, layout->high - layout->low, NOT_IN_ARENA};
    latch_take(&control->table_latch, false);
    for (const struct span *span = control->mapped; span < control->mapped + control->mapped_count;
         span++)
        if (span->address <= layout->low && layout->high <= span->address + span->size)
            found = *span;
    bool missed = control->lists_attachments && !is_attached(control, layout);
    latch_drop(&control->table_latch, false);
    if (missed)
        error_tolerate("an operation on %#" PRIx64 " to %#" PRIx64
                       ", not all of which rank %d has attached",
                       layout->low, layout->high, job.processes[control->owner].rank);
    return found;
}
