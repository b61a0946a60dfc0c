/* The time from MPI_Win_post until all its origins have called MPI_Win_complete. Each says so by a
 * message or, if a batch has carried that, by a count in our control page. */
#ifndef REDIRECT_EXPOSURE_H
#define REDIRECT_EXPOSURE_H

#include "win/window.h"

/* Takes over `origins`, which is from malloc. With `tells`, they get word of the post. */
struct exposure *exposure_begin(const struct window *window, int *origins, int count, bool tells);

bool exposure_is_over(const struct window *window, struct exposure *exposure);

/* Waits until it is over, and frees it. */
void exposure_end(const struct window *window, struct exposure *exposure);

#endif
