/* Lets a program written for Casper build against Wraith. */
#ifndef WRAITH_CASPER_H
#define WRAITH_CASPER_H

#ifdef __cplusplus
extern "C" {
#endif

/* After MPI_Init: sets `ng` to the number of ghosts asked for on each node. Returns 0, or -1 if
 * `ng` is NULL. */
int CSP_ghost_size(int *ng);

#ifdef __cplusplus
}
#endif

#endif
