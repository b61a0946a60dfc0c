/* The info keys of a served window. Under the guard. */
#ifndef WIN_HINTS_H
#define WIN_HINTS_H

#include <mpi.h>
#include <stdbool.h>

enum { HINTS = 10, HINT_LENGTH = 40 };

struct hints {
    char values[HINTS][HINT_LENGTH];
    bool unordered; /* accumulate_ordering is "none" */
};

/* Sets the defaults, and then what `info` gives. */
void hints_start(struct hints *hints, MPI_Info info);

/* Takes the keys that may change. A value that makes no sense is ignored, as MPI allows. */
void hints_update(struct hints *hints, MPI_Info info);

void hints_export(const struct hints *hints, MPI_Info info);

#endif
