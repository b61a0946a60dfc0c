/* A window of the MPI library's own over the memory of a served one, for contiguous puts and gets.
 *
 * Where the network needs no help from a target, it is made with the window. Elsewhere it only
 * helps while targets are in MPI, so it is made in a barrier or fence once an origin wants it, or
 * with the window if an origin expects to. Callers hold the global lock, which is dropped
 * meanwhile. */
#ifndef WIN_NATIVE_WIN_H
#define WIN_NATIVE_WIN_H

#include "win/window.h"

/* Collective over all ranks, at start-up and at shutdown. The second frees what is left. */
void native_win_start(void);
void native_win_stop(void);

/* Returns this rank's value for COLUMN_NETWORK. */
enum network native_win_network(void);

/* Both are collective over a window that may have one. The first is part of making it on `comm`. If
 * they fail, it goes without. */
void native_win_make_if_due(struct window *window, MPI_Comm comm);
void native_win_make(struct window *window);

/* Collective, once no rank has anything under way in the window. */
void native_win_free(struct window *window);

/* Names a window among those that have the same ranks. It is above 0. */
static inline int native_win_key(const struct window *window)
{
    return (int)target_table_read(&window->target_table, 0, COLUMN_TAG);
}

/* Operations that a window has had before it is worth a native one that is only sometimes used. */
enum { NATIVE_WISHES = 32 };

/* The greatest of the ranks' decides. */
enum native_demand { NATIVE_UNEXPECTED, NATIVE_EXPECTED, NATIVE_UNWANTED };

/* Returns this rank's value for COLUMN_DEMAND. Programs use their windows alike, so it goes by the
 * last to be freed. */
enum native_demand native_win_demand(void);

#endif
