/* Counted writes that are planned before they are sent: multicasts and persistent channels. The
 * functions return MPI error classes, and their callers hold the global lock. */
#ifndef REDIRECT_CHANNEL_H
#define REDIRECT_CHANNEL_H

#include "redirect/operation.h"

struct target_list {
    int count;
    const int *ranks, *counters;
    const MPI_Aint *displacements;
};

/* The operation's own rank and displacement are not used. */
int channel_send_once(struct window *window, const struct operation *operation,
                      struct target_list targets);
int channel_open(struct window *window, const struct operation *operation,
                 struct target_list targets, wraith_channel *handle);

/* Sets `blamed` to the window of a channel that fails, or to MPI_WIN_NULL if it has none. */
int channel_start_all(struct origin *origin, int count, const wraith_channel *handles,
                      MPI_Win *blamed);

int channel_free(struct origin *origin, wraith_channel *handle);

/* Before the window is freed. */
void channel_close_all(struct window *window);

#endif
