/* The long lists of datatypes that origins have left with a rank, so that their operations need
 * only name them. The rank and all its ghosts read them.
 *
 * A shelf belongs to one origin for good, which refills it only while nothing of its own uses it.
 */
#ifndef TARGET_SHELVES_H
#define TARGET_SHELVES_H

#include "datatype/layout.h"

/* Shelves are numbered from 1. */
enum { NO_SHELF, SHELVES = 128, SHELF_BLOCKS = 16 * 1024, BLOCKS_ON_SHELVES = 128 * 1024 };

struct shelf {
    int start, room; /* in blocks */
    int blocks;
    struct list_measure measure;
};

/* Its pages get their memory as they are used. */
struct shelves {
    atomic_int count, blocks_taken;
    struct shelf shelves[1 + SHELVES];
    struct block blocks[BLOCKS_ON_SHELVES];
};

/* Returns `old` if it has room for that many, or else a new shelf, or NO_SHELF. */
int shelves_take(struct shelves *shelves, int old, int blocks);

static inline struct block *shelves_list(struct shelves *shelves, int shelf)
{
    return shelves->blocks + shelves->shelves[shelf].start;
}

#endif
