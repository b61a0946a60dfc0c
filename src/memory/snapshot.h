/* A forked child's copy of our arena. Private memory would be copied on write, but the parent's
 * pages must stay shared with its neighbours, so the copy is made at the fork.
 *
 * These are the three steps of one fork. The sets must not change between them. */
#ifndef MEMORY_SNAPSHOT_H
#define MEMORY_SNAPSHOT_H

#include "util/extents.h"

/* Before it: copies the resident pages that are in neither set. */
void snapshot_take(const struct extents *vacant, const struct extents *shared);

/* In the parent. If there was no room for the copy, it waits for a busy child to end or to
 * execute a program, and takes the memory from any other. */
void snapshot_hand_over(void);

/* In the child: puts the copy in place of all but `shared`. */
void snapshot_install(const struct extents *shared);

#endif
