/* Memory from each of the three calls that allocate it, and what the kernel says of it. */
#ifndef BLOCKS_H
#define BLOCKS_H

#include "harness.h"

#include <sys/mman.h>

enum source { ALLOC_MEM, WIN_ALLOCATE, WIN_ALLOCATE_SHARED, SOURCES };

struct block {
    long *longs, count;
    MPI_Win win;
};

static inline MPI_Comm this_node(void)
{
    static MPI_Comm node = MPI_COMM_NULL;
    if (node == MPI_COMM_NULL)
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    return node;
}

/* Collective, unless it is from MPI_Alloc_mem. */
static inline struct block get_block(enum source source, MPI_Aint bytes)
{
    struct block block = {NULL, bytes / (long)sizeof(long), MPI_WIN_NULL};
    describe("%ld bytes from source %d", (long)bytes, source);
    if (source == ALLOC_MEM) {
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &block.longs);
        return block;
    }
    MPI_Comm comm = source == WIN_ALLOCATE ? MPI_COMM_WORLD : this_node();
    (source == WIN_ALLOCATE ? MPI_Win_allocate : MPI_Win_allocate_shared)(
        bytes, sizeof(long), MPI_INFO_NULL, comm, &block.longs, &block.win);
    count_window(comm);
    return block;
}

static inline void free_block(struct block block)
{
    if (block.win == MPI_WIN_NULL)
        MPI_Free_mem(block.longs);
    else
        MPI_Win_free(&block.win);
}

/* Of the pages that the block lies on, whichever process has touched them. */
static inline long resident_bytes(struct block block)
{
    long page = getpagesize(), skew = (long)((uintptr_t)block.longs % page), bytes = 0;
    long pages = (skew + block.count * (long)sizeof(long) + page - 1) / page;
    unsigned char *present = allocate(pages);
    if (mincore((char *)block.longs - skew, pages * page, present) != 0)
        bytes = -1;
    for (long i = 0; i < pages; i++)
        bytes += present[i] & 1 ? page : 0;
    free(present);
    return bytes;
}

#endif
