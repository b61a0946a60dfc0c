/* A rank's side of the collectives that ghosts carry out. */
#ifndef REDIRECT_COLLECTIVE_H
#define REDIRECT_COLLECTIVE_H

#include "redirect/operation.h"

struct collective {
    bool reduces; /* and is otherwise an all-to-all */
    struct buffer origin;
    MPI_Op op;
    MPI_Aint displacement;
    int counter;
};

/* Returns an MPI error class. A call that fails still takes part, so that the other ranks hear of
 * it. The caller holds the global lock, which is dropped while it waits for room. */
int collective_join(struct window *window, const struct collective *collective);

/* The same for a round that moves no data, and is spoiled unless every rank joins it this way. The
 * window has no round under way. */
void collective_join_closing(struct window *window);

/* Returns the error of a round that came to nothing. */
int collective_failure(void);

#endif
