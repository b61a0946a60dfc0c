/* Synchronisation on a served window. The functions return MPI error classes, and their callers
 * hold the global lock, which they drop while they wait. */
#ifndef REDIRECT_EPOCH_H
#define REDIRECT_EPOCH_H

#include "redirect/origin.h"

/* passive.c */
int epoch_lock(struct window *window, int type, int rank, int assertions);
int epoch_unlock(struct window *window, int rank);
int epoch_lock_all(struct window *window, int assertions);
int epoch_unlock_all(struct window *window);
int epoch_flush(struct window *window, int rank, enum completion_level level);
int epoch_flush_all(struct window *window, enum completion_level level);

/* active.c */
int epoch_fence(struct window *window, int assertions);
int epoch_post(struct window *window, MPI_Group group, int assertions);
int epoch_start(struct window *window, MPI_Group group, int assertions);
int epoch_complete(struct window *window);
int epoch_wait(struct window *window);
int epoch_test(struct window *window, int *over);

/* epoch.c */
int epoch_sync(struct window *window);

/* Checks that the window may be freed. */
int epoch_close_for_good(struct window *window);

/* Completes the operations on `rank`, or EVERY_RANK. Returns a ghost's refusal of any, once. */
int epoch_complete_operations(struct window *window, int rank, enum completion_level level);

int epoch_check_assertions(int assertions, int allowed);

/* Fails if a lock or a start has opened an access epoch, or a fence's has operations in it. */
int epoch_check_no_access(const struct window *window);

#endif
