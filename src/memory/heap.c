#include "memory/heap.h"

#include "memory/arena.h"
#include "util/base.h"
#include "util/log.h"
#include "util/map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* A small block's size is a power of two, to which it is also aligned. */
enum { SMALLEST_SHIFT = 6, LARGEST_SHIFT = 11, SLAB = 32 * 1024 };

/* Small blocks of one size. It lies outside them, where no late put can reach it. */
struct slab {
    LIST_ENTRY(slab) link;
    char *memory;
    int shift, in_use;
    uint64_t taken[(SLAB >> SMALLEST_SHIFT) / 64];
};

static LIST_HEAD(, slab) with_room[LARGEST_SHIFT + 1];
static struct map slabs; /* of the small blocks in use, by address */
static struct map sizes; /* of the others */

static int shift_for(int64_t size)
{
    int shift = SMALLEST_SHIFT;
    while (INT64_C(1) << shift < size)
        shift++;
    return shift;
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

static void free_pages(void *memory, int64_t size)
{
    arena_free(view_offset_of(memory, size), size);
}

static struct slab *add_slab(int shift)
{
    char *memory = allocate_pages(SLAB, 1);
    if (!memory)
        return NULL;
    struct slab *slab = allocate_or_die(1, sizeof *slab);
    slab->memory = memory;
    slab->shift = shift;
    LIST_INSERT_HEAD(&with_room[shift], slab, link);
    return slab;
}

static void *allocate_small(int shift)
{
    struct slab *slab =
        LIST_EMPTY(&with_room[shift]) ? add_slab(shift) : LIST_FIRST(&with_room[shift]);
    if (!slab)
        return NULL;
    int word = 0;
    while (slab->taken[word] == UINT64_MAX)
        word++;
    int bit = __builtin_ctzll(~slab->taken[word]);
    slab->taken[word] |= UINT64_C(1) << bit;
    if (++slab->in_use == SLAB >> shift)
        LIST_REMOVE(slab, link);
    char *memory = slab->memory + ((64 * word + bit) << shift);
    map_put(&slabs, (uintptr_t)memory, slab);
    return memset(memory, 0, (size_t)1 << shift);
}

/* An empty slab stays only if no other has room, so that one block cannot make it come and go. */
static void free_small(struct slab *slab, const char *memory)
{
    int64_t index = (memory - slab->memory) >> slab->shift;
    slab->taken[index / 64] &= ~(UINT64_C(1) << index % 64);
    if (slab->in_use-- == SLAB >> slab->shift)
        LIST_INSERT_HEAD(&with_room[slab->shift], slab, link);
    if (slab->in_use > 0 || (LIST_FIRST(&with_room[slab->shift]) == slab && !LIST_NEXT(slab, link)))
        return;
    LIST_REMOVE(slab, link);
    free_pages(slab->memory, SLAB);
    free(slab);
}

void *heap_allocate(int64_t size, int64_t alignment)
{
    if (size <= 0 || alignment > ARENA_ALIGNMENT)
        return NULL;
    size = larger(size, smaller(alignment, arena_page()));
    if (size <= 1 << LARGEST_SHIFT)
        return allocate_small(shift_for(size));
    void *memory = allocate_pages(size, alignment);
    if (memory)
        map_put(&sizes, (uintptr_t)memory, (void *)size);
    return memory;
}

bool heap_free(void *memory)
{
    struct slab *slab = map_find(&slabs, (uintptr_t)memory);
    int64_t size = slab ? 0 : (intptr_t)map_find(&sizes, (uintptr_t)memory);
    if (!slab && !size)
        return false;
    map_remove(slab ? &slabs : &sizes, (uintptr_t)memory);
    if (slab)
        free_small(slab, memory);
    else
        free_pages(memory, size);
    return true;
}
