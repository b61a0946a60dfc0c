/* This process's mappings of the node's arenas. Callers hold the global lock.
 *
 * An arena's first page has its length, and a log of the ranges whose memory went back to the
 * kernel. */
#ifndef MEMORY_VIEW_H
#define MEMORY_VIEW_H

#include <stdbool.h>
#include <stdint.h>

enum { NOT_IN_ARENA = -1 };

/* An offset and its address, in any process, are equal modulo this. */
enum { ARENA_ALIGNMENT = 2 << 20 };

/* Every view asks for huge pages from this offset up, and refuses them below it. */
enum { ARENA_HUGE_PAGES = 64 << 20 };

/* `file` is our own arena. */
void view_start(int file);

/* Return its descriptor or -1, and its newest view or NULL. They need no global lock. */
int view_own_file(void);
char *view_own(void);

/* Returns a descriptor of the arena of `process`, or -1. Closing keeps errno. */
int view_open_file(int process);
void view_close_file(int file);

/* Returns our mapping of a place on this node, valid until the process ends, or NULL. */
void *view_reach(int process, int64_t offset, int64_t size);

/* The same where nobody could be told of a failure. */
void *view_reach_or_die(int process, int64_t offset, int64_t size) __attribute__((returns_nonnull));

/* Returns a word in the first page of an arena, or NULL. A ghost's says whether it is
 * asleep, and a rank's is its attendance. */
_Atomic int64_t *view_notice(int process);

/* Notes the new length of our own arena, which we have reached. */
void view_extend(int64_t length);

/* Returns how much of an arena can be read without a bus error. */
int64_t view_length(int process);

/* Returns the offset of memory that lies wholly in our own arena, or NOT_IN_ARENA. */
int64_t view_offset_of(const void *memory, int64_t size);

/* Returns the memory behind a range of our own arena to the kernel, and whether that worked. */
bool view_punch(int64_t offset, int64_t size);

/* Has the MPI library drop its registrations of the pages within part of a view. No data is lost.
 */
void view_deregister(void *memory, int64_t size);

/* Does so for all that any arena has returned to the kernel, which view_reach does for one. */
void view_catch_up(void);

/* In a forked child: maps a range of `file` privately over the same of our own arena. If that
 * fails, or `file` is -1, the range can no longer be touched. */
void view_make_private(int file, int64_t start, int64_t end);

/* In a forked child: leaves it without an arena of its own. */
void view_stop_in_child(void);

#endif
