#include "target/region.h"

#include "job/error.h"
#include "job/job.h"
#include "memory/arena.h"
#include "memory/mappings.h"
#include "target/attachment.h"
#include "target/stripes.h"
#include "util/base.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

/* `start` is the offset of the span in the window. */
static int aim(struct region *region, const struct span *span, int64_t start)
{
    int holder = region->control->holder;
    int64_t position = span->address;
    region->pid = 0;
    if (span->offset != NOT_IN_ARENA) {
        position = (intptr_t)view_reach(holder, span->offset, span->size);
        if (!position)
            return MPI_ERR_NO_MEM;
    } else if (holder != job.self) {
        region->pid = job.processes[holder].pid;
    }
    region->base = position - start;
    return MPI_SUCCESS;
}

const struct control *region_find_control(int process, int64_t offset)
{
    if (offset <= 0 || offset % CONTROL_SIZE || offset > view_length(process) - CONTROL_SIZE)
        return NULL;
    const struct control *control = view_reach_or_die(process, offset, sizeof *control);
    return control->seal == control_seal(offset) ? control : NULL;
}

int region_open(struct region *region, int process, int64_t offset)
{
    region->control = view_reach(process, offset, sizeof *region->control);
    if (!region->control)
        return MPI_ERR_NO_MEM;
    region->stripes = view_reach(process, region->control->stripes, STRIPES * sizeof(struct latch));
    int error = region->stripes ? aim(region, &region->control->memory, 0) : MPI_ERR_NO_MEM;
    if (error)
        region->control = NULL;
    return error;
}

int region_check_bounds(const struct layout *layout, int64_t size)
{
    if (layout->low >= 0 && layout->high <= size)
        return MPI_SUCCESS;
    return FAIL(MPI_ERR_RMA_RANGE,
                "bytes %" PRId64 " to %" PRId64 " are not all in the target's window of %" PRId64
                " bytes",
                layout->low, layout->high - 1, size);
}

/* Sums of a few such numbers do not overflow. */
static bool is_near_zero(int64_t position)
{
    return position == clamp(position, -(INT64_C(1) << 60), INT64_C(1) << 60);
}

#ifndef MADV_POPULATE_READ
enum { MADV_POPULATE_READ = 22, MADV_POPULATE_WRITE }; /* from Linux 5.14 */
#endif

/* With MS_ASYNC, Linux only looks for holes. To populate also checks the permissions, but commits
 * the pages between the pieces, and takes time for each. */
bool region_is_safe(int64_t base, const struct layout *layout, enum intent intent)
{
    enum { MOST_PAGES = 256 };
    if (attachment_is_known(base + layout->low, base + layout->high))
        return intent == INTENT_OWN ||
               mappings_allow(base + layout->low, base + layout->high, intent == INTENT_WRITE);
    int64_t start = (base + layout->low) & -arena_page(), size = base + layout->high - start;
    if (intent == INTENT_OWN)
        return msync((void *)start, size, MS_ASYNC) == 0;
    bool is_dense = layout_is_flat(layout) || size / arena_page() <= layout_count_blocks(layout);
    return is_dense && size / arena_page() <= MOST_PAGES &&
           madvise((void *)start, size,
                   intent == INTENT_READ ? MADV_POPULATE_READ : MADV_POPULATE_WRITE) == 0;
}

void region_guard(struct region *region, int64_t low, int64_t high, enum intent intent)
{
    const struct control *control = region->control;
    if (!region->pid && control->memory.offset == NOT_IN_ARENA && !control->dynamic &&
        intent != INTENT_OWN &&
        !mappings_allow(region->base + low, region->base + high, intent == INTENT_WRITE))
        region->pid = job.processes[job.self].pid;
}

int region_check(struct region *region, const struct layout *layout, enum intent intent)
{
    if (!is_near_zero(layout->offset) || !is_near_zero(layout->low) || !is_near_zero(layout->high))
        return FAIL(MPI_ERR_RMA_RANGE, "the displacement is beyond any address");
    if (!region->control->dynamic) {
        region_guard(region, layout->low, layout->high, intent);
        return region_check_bounds(layout, region->control->memory.size);
    }
    struct span span = attachment_find(region->control, layout);
    int error = aim(region, &span, span.address);
    if (span.offset != NOT_IN_ARENA || region->pid || region_is_safe(0, layout, intent))
        return error;
    if (intent == INTENT_OWN && layout_is_flat(layout))
        return FAIL(MPI_ERR_RMA_RANGE, "this rank has no memory at %#" PRIx64 " to %#" PRIx64,
                    layout->low, layout->high);
    /* The hole may lie between the pieces. If not, the kernel gives an error in place of a crash.
     */
    region->pid = job.processes[job.self].pid;
    return MPI_SUCCESS;
}

static int cross(const struct region *region, const struct block *pieces, int count, char *ours,
                 bool writing)
{
    struct iovec near = {ours, 0}, far[REGION_PIECES];
    for (int i = 0; i < count; i++) {
        far[i] = (struct iovec){(void *)pieces[i].offset, pieces[i].length};
        near.iov_len += pieces[i].length;
    }
    ssize_t moved =
        (writing ? process_vm_writev : process_vm_readv)(region->pid, &near, 1, far, count, 0);
    if (moved == (ssize_t)near.iov_len)
        return MPI_SUCCESS;
    return FAIL(MPI_ERR_RMA_RANGE, "cannot %s the window of rank %d at %#" PRIx64 ": %s",
                writing ? "write" : "read", job.processes[region->control->holder].rank,
                pieces[0].offset, strerror(moved < 0 ? errno : EFAULT));
}

/* The kernel pins pages anew for each piece, which costs as much as copying a few KiB. So pieces
 * that follow one another closely are read together, with the gaps. A gap shorter than a page
 * lies on their pages, and so is readable. */
static int read_across(const struct region *region, const struct block *pieces, int count, char *to)
{
    enum { GAP = 1024, SIEVE = 16 * 1024 };
    char sieve[SIEVE];
    int error = MPI_SUCCESS, lone = 0;
    for (int first = 0, end; first < count && !error; first = end) {
        struct block whole = pieces[first];
        for (end = first + 1; end < count; end++) {
            int64_t start = pieces[end].offset - whole.offset;
            if (start < whole.length || start > whole.length + GAP ||
                start + pieces[end].length > SIEVE)
                break;
            whole.length = start + pieces[end].length;
        }
        if (end == first + 1 && end < count)
            continue;
        /* The pieces that stood alone go in one call. */
        int last_lone = end == first + 1 ? end : first;
        if (lone < last_lone)
            error = cross(region, pieces + lone, last_lone - lone, to, false);
        for (; lone < last_lone; lone++)
            to += pieces[lone].length;
        if (!error && lone < end)
            error = cross(region, &whole, 1, sieve, false);
        for (; !error && lone < end; to += pieces[lone++].length)
            memcpy(to, sieve + (pieces[lone].offset - whole.offset), pieces[lone].length);
    }
    return error;
}

int region_read(const struct region *region, const struct block *pieces, int count, char *to)
{
    if (region->pid)
        return read_across(region, pieces, count, to);
    for (int i = 0; i < count; to += pieces[i++].length)
        memcpy(to, (const void *)pieces[i].offset, pieces[i].length);
    return MPI_SUCCESS;
}

int region_write(const struct region *region, const struct block *pieces, int count,
                 const char *from)
{
    if (region->pid)
        return cross(region, pieces, count, (char *)from, true);
    for (int i = 0; i < count; from += pieces[i++].length)
        memcpy((void *)pieces[i].offset, from, pieces[i].length);
    return MPI_SUCCESS;
}
