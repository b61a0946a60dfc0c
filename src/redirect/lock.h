/* Takes and releases the locks of a window's ranks: directly on this node, and through a ghost on
 * another. Callers hold the global lock, which is dropped while they wait, and have opened the
 * ranks of this node that they name. */
#ifndef REDIRECT_LOCK_H
#define REDIRECT_LOCK_H

#include "win/window.h"

void lock_acquire(struct window *window, int rank, enum lock_mode mode);

/* Takes a shared lock on every rank. That needs one message for each node, unless a writer is in
 * the way. */
void lock_acquire_all(struct window *window);

/* Nothing depends on when a remote lock is released, so these wait only until their messages have
 * left. */
void lock_release(struct window *window, int rank, enum lock_mode mode);
void lock_release_all(struct window *window);

/* Sends the release right behind the short operations that are under way, with which it then
 * completes. Returns false if it cannot, or there are none. */
bool lock_release_behind(struct window *window, int rank, enum lock_mode mode);

#endif
