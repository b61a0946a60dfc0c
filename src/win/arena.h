/* Each process's shared memory: one nameless file, which its neighbours open through /proc.
 *
 * A place in it is a process and an offset. The caller of every function holds the guard. */
#ifndef WIN_ARENA_H
#define WIN_ARENA_H

#include "win/view.h"

#include <stdbool.h>
#include <stdint.h>

/* Creates this process's file. Returns its descriptor, or -1. */
int arena_open(void);

/* The unit in which memory is handed out. */
int64_t arena_page(void);

/* Sets aside offsets, with no memory behind them yet. Returns an MPI error class. */
int arena_take(int64_t size, int64_t *offset);

/* Puts memory behind offsets that `process` took, on the caller's NUMA node, so that no access
 * can fault for want of it. Returns an MPI error class. */
int arena_reserve(int process, int64_t offset, int64_t size);

/* Both steps for this process. Also sets `memory`. Nothing is held after a failure. */
int arena_allocate(int64_t size, int64_t *offset, void *memory);

/* Frees a block with memory behind all of it, which may be kept for another. */
void arena_free(int64_t offset, int64_t size);

/* Frees any block, and returns its memory to the kernel. */
void arena_discard(int64_t offset, int64_t size);

#endif
