/* The info keys of a served window. Those of a live one are under the global lock. */
#ifndef WIN_HINTS_H
#define WIN_HINTS_H

#include <mpi.h>
#include <stdbool.h>

enum { HINTS = 13, HINT_LENGTH = 40 };

struct hints {
    char values[HINTS][HINT_LENGTH];
    bool unordered; /* accumulate_ordering is "none" */
    bool urgent;
};

/* Sets the defaults, and then what `info` gives. */
void hints_start(struct hints *hints, MPI_Info info);

/* Takes the keys that may change. A value that makes no sense is ignored, as MPI allows. */
void hints_update(struct hints *hints, MPI_Info info);

/* Returns a copy without our keys for the caller to free, or MPI_INFO_NULL. MPICH cuts the lists in
 * the program's info short as it parses them, and aborts on a value that makes no sense. */
MPI_Info hints_for_native(MPI_Info info);

bool hints_assert_host_memory(MPI_Info info);

/* For a window whose memory cannot be aligned as asked. */
void hints_drop_alignment(struct hints *hints);

void hints_export(const struct hints *hints, MPI_Info info);

#endif
