/* Each process's shared memory: one nameless file, which its neighbours open through /proc or are
 * handed (handover.h).
 *
 * A place in it is a process and an offset. A new block reads as zeros, and gets its memory as it
 * is touched. The caller of every function holds the global lock. */
#ifndef MEMORY_ARENA_H
#define MEMORY_ARENA_H

#include "memory/view.h"

#include <stdbool.h>
#include <stdint.h>

/* Creates this process's file. Returns its descriptor, or -1. */
int arena_open(void);

/* The unit in which memory is handed out. */
int64_t arena_page(void);

/* Looks whether the host has room for `total` bytes, of which `size` are ours. If `hopeful`, they
 * need only fit a host on which nothing else is in use. Returns an MPI error class. */
int arena_admit(int64_t size, int64_t total, bool hopeful);

/* Makes a block, with no look at the free memory. A forked child shares it if it is `shared`, and
 * otherwise gets a copy. Returns an MPI error class, and holds nothing after a failure. */
int arena_take(int64_t size, bool shared, int64_t *offset, void *memory);

/* Both steps, for a block that is not shared. */
int arena_allocate(int64_t size, int64_t *offset, void *memory);

/* Frees whole pages of a block. Their memory may be kept for another. */
void arena_free(int64_t offset, int64_t size);

#endif
