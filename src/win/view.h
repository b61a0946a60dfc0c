/* This process's mappings of the node's arenas. Callers hold the guard.
 *
 * An arena's first page has its length, and a log of the ranges whose memory went back to the
 * kernel. */
#ifndef WIN_VIEW_H
#define WIN_VIEW_H

#include <stdint.h>

enum { NOT_IN_ARENA = -1 };

/* An offset and its address, in any process, are equal modulo this. */
enum { ARENA_ALIGNMENT = 2 << 20 };

/* `file` is our own arena. */
void view_start(int file);

/* Returns a descriptor of the arena of `process`, or -1. Closing keeps errno. */
int view_open_file(int process);
void view_close_file(int file);

/* Returns our mapping of a place on this node, valid until the process ends, or NULL. */
void *view_reach(int process, int64_t offset, int64_t size);

/* The same where nobody could be told of a failure. */
void *view_reach_or_die(int process, int64_t offset, int64_t size) __attribute__((returns_nonnull));

/* Notes that an arena that we have reached is at least this long. */
void view_extend(int process, int64_t length);

/* Returns how much of an arena can be read without a bus error. */
int64_t view_length(int process);

/* Returns the offset of memory that lies wholly in our own arena, or NOT_IN_ARENA. */
int64_t view_offset_of(const void *memory, int64_t size);

/* Returns the memory behind a range of our own arena to the kernel. */
void view_punch(int64_t offset, int64_t size);

#endif
