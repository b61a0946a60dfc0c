/* Decides whether a new window is served or left to the host. */
#ifndef WIN_ELIGIBLE_H
#define WIN_ELIGIBLE_H

#include "stats/stats.h"
#include "win/create.h"

/* Returns the roster of `comm`, or NULL if the window is to pass through because of `obstacle`.
 * Every rank decides alike, without communicating. The first window to pass for each unexpected
 * reason is reported. */
struct roster *eligible_roster(MPI_Comm comm, int flavour, MPI_Info info, enum obstacle *obstacle);

/* Local: returns whether this rank's part has memory that only the host MPI can reach, or may come
 * to have some. */
bool eligible_needs_host(const struct window_order *order);

/* Once some rank has said so. */
enum obstacle eligible_device_obstacle(const struct window_order *order);

#endif
