#include "memory/resident.h"

#include "memory/view.h"
#include "util/base.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FIRST_PROBE = 16, LAST_PROBE = 4096 }; /* in pages */

#define PIECE (32 * KIB)

/* Pages that a dense block left behind would be searched for data at each reuse by a sparse one,
 * for ever. Giving them back and getting them again costs about this many searches. */
enum { SEARCHES_PER_TRIM = 16 };

/* Pages that were found resident, which saves asking again when a block is reused. */
static struct extents known;

/* SEEK_DATA finds the start, since mincore misses a page in swap. mincore finds the end, since
 * SEEK_HOLE would walk on through every block that follows. */
struct extent resident_next(int64_t start, int64_t end)
{
    int64_t page = getpagesize();
    int64_t data = start < end ? lseek(view_own_file(), start, SEEK_DATA) : end;
    if (data >= end || (data < 0 && errno == ENXIO))
        return (struct extent){end, end};
    start = larger(start, data);
    struct extent run = {start, start + page};
    for (int64_t probe = FIRST_PROBE; probe <= LAST_PROBE && run.end < end; probe *= 4) {
        unsigned char present[LAST_PROBE];
        int64_t pages = smaller(probe, (end - run.end) / page);
        if (mincore(view_own() + run.end, pages * page, present) != 0)
            break;
        for (int64_t i = 0; i < pages; i++, run.end += page)
            if (!(present[i] & 1))
                return run;
    }
    return run;
}

static struct extent recall_next(int64_t start, int64_t end)
{
    struct extent old = extents_next(&known, start);
    old = (struct extent){clamp(old.start, start, end), smaller(old.end, end)};
    struct extent found = resident_next(start, old.start);
    if (found.start == found.end)
        return old;
    extents_give(&known, found.start, found.end - found.start);
    return found;
}

static bool punch(int64_t offset, int64_t size)
{
    extents_remove(&known, offset, size);
    return view_punch(offset, size);
}

static bool is_zero(const char *memory, int64_t size)
{
    enum { LINE = 64 };
    static const char zeros[LINE];
    return memcmp(memory, zeros, LINE) == 0 && memcmp(memory, memory + LINE, size - LINE) == 0;
}

/* Returns whether it found a whole piece that was clear already. */
static bool clear_run(struct extent run, bool trimming)
{
    char *arena = view_own();
    bool wasted = false;
    for (int64_t at = run.start; at < run.end;) {
        int64_t start = at;
        while (at < run.end && is_zero(arena + at, smaller(PIECE, run.end - at)))
            at = smaller(at + PIECE, run.end);
        wasted |= at - start >= PIECE;
        if (trimming && at - start >= PIECE)
            punch(start, at - start);
        int64_t size = smaller(PIECE, run.end - at);
        memset(arena + at, 0, size);
        at += size;
    }
    return wasted;
}

void resident_clear(int64_t offset, int64_t size)
{
    static int vain_searches;
    int64_t end = offset + size;
    bool trimming = vain_searches == SEARCHES_PER_TRIM, wasted = false;
    for (struct extent run; (run = recall_next(offset, end)).start < end; offset = run.end)
        wasted |= clear_run(run, trimming);
    if (wasted)
        vain_searches = trimming ? 0 : vain_searches + 1;
}

void resident_discard(int64_t offset, int64_t size)
{
    if (!punch(offset, size))
        resident_clear(offset, size);
}
