#include "win/heap.h"

#include "node/base.h"
#include "node/map.h"
#include "win/arena.h"

/* A small block's size is a power of two, to which it is also aligned. */
enum { SMALLEST_SHIFT = 6, LARGEST_SHIFT = 11, SLAB = 32 * 1024 };

struct spare {
    struct spare *next;
};

static struct spare *spares[LARGEST_SHIFT + 1];
static struct map sizes; /* of the blocks in use, by address */

static int shift_for(int64_t size)
{
    int shift = SMALLEST_SHIFT;
    while (INT64_C(1) << shift < size)
        shift++;
    return shift;
}

static void keep(void *memory, int shift)
{
    struct spare *spare = memory;
    spare->next = spares[shift];
    spares[shift] = spare;
}

/* Takes enough to hold an aligned block, and gives back both ends. */
static void *allocate_pages(int64_t size, int64_t alignment)
{
    int64_t offset, slack = larger(alignment - arena_page(), 0);
    char *memory;
    if (size > INT64_MAX - slack || arena_allocate(size + slack, &offset, &memory))
        return NULL;
    int64_t gap = round_up((intptr_t)memory, alignment) - (intptr_t)memory;
    if (gap > 0)
        arena_free(offset, gap);
    if (gap < slack)
        arena_free(offset + gap + round_up(size, arena_page()), slack - gap);
    return memory + gap;
}

static void *allocate_small(int shift)
{
    char *slab = spares[shift] ? NULL : allocate_pages(SLAB, 1);
    for (int at = SLAB; slab && at > 0;) {
        at -= 1 << shift;
        keep(slab + at, shift);
    }
    struct spare *spare = spares[shift];
    if (spare)
        spares[shift] = spare->next;
    return spare;
}

void *heap_allocate(int64_t size, int64_t alignment)
{
    if (size <= 0 || alignment > ARENA_ALIGNMENT)
        return NULL;
    size = larger(size, smaller(alignment, arena_page()));
    void *memory = size <= 1 << LARGEST_SHIFT ? allocate_small(shift_for(size))
                                              : allocate_pages(size, alignment);
    if (memory)
        map_put(&sizes, (uintptr_t)memory, (void *)size);
    return memory;
}

bool heap_free(void *memory)
{
    int64_t size = (intptr_t)map_find(&sizes, (uintptr_t)memory);
    if (!size)
        return false;
    map_remove(&sizes, (uintptr_t)memory);
    if (size <= 1 << LARGEST_SHIFT)
        keep(memory, shift_for(size));
    else
        arena_free(view_offset_of(memory, size), size);
    return true;
}
