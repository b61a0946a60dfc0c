/* Decides whether a new window is served or left to the MPI library. */
#ifndef WIN_ELIGIBLE_H
#define WIN_ELIGIBLE_H

#include "stats/stats.h"
#include "win/create.h"

/* Returns the rank map of `comm`, or NULL if the window is to pass through because of `reason`.
 * Every rank decides alike, without communicating. The first window to pass for each unexpected
 * reason is reported. */
struct rank_map *eligible_rank_map(MPI_Comm comm, int flavour, MPI_Info info,
                                   enum pass_reason *reason);

/* Local: returns whether this rank's part has memory that only the MPI library can reach, or may
 * come to have some. */
bool eligible_needs_native(const struct window_args *args);

/* Once some rank has said so. */
enum pass_reason eligible_device_reason(const struct window_args *args);

#endif
