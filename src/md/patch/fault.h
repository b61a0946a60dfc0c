/* A blow-up. A rank that meets one notes it and goes on with harmless values, because the others
 * are waiting for its data. All stop at the next point where they agree. */
#ifndef MD_PATCH_FAULT_H
#define MD_PATCH_FAULT_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

/* In the order in which one causes the next within a step. */
enum fault_kind { FAULT_NONE, FAULT_SPEED, FAULT_CONSTRAINT, FAULT_ESCAPE, FAULT_FORCE };

struct fault {
    enum fault_kind kind;
    int64_t step;
    int atom;
    double size; /* the speed in Å/ps, for FAULT_SPEED */
};

/* Keeps the earlier of the two. Any thread may call it. */
void fault_note(struct fault *fault, struct fault met);

/* Collective. Returns false, with `failure` set, if any rank has a fault, and clears it. */
bool fault_agree(struct fault *fault, MPI_Comm comm);

#endif
