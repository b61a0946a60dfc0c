/* Making and freeing served windows. These are collective, and their callers do not hold the global
 * lock. */
#ifndef WIN_CREATE_H
#define WIN_CREATE_H

#include "win/window.h"

struct window_args {
    int flavour;
    void *base; /* of a created window */
    int64_t size, unit;
    MPI_Info info;
    MPI_Comm comm;
    bool needs_native; /* for this rank's part */
    struct origin *origin;
};

/* In place of an error class, on every rank, if any one's arguments say so. */
enum { WINDOW_NEEDS_NATIVE = MPI_ERR_UNSUPPORTED_OPERATION };

/* Local. Returns an MPI error class. */
int window_check_size_and_unit(const struct window_args *args);

/* `rank_map` is from eligible_rank_map. Returns an MPI error class; if it fails on one rank, it
 * fails on all and leaves nothing behind. */
int window_create(const struct window_args *args, struct rank_map *rank_map, struct window **made);

/* Every rank has completed its operations. Returns an error that the MPI library has already
 * raised. */
int window_destroy(struct window *window);

#endif
