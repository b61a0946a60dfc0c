#include "md/patch/fault.h"

#include "md/base/collective.h"
#include "md/base/failure.h"

#include <inttypes.h>

#define REMEDY "The run has blown up: minimize first, or use a shorter timestep."

static int64_t precedence(const struct fault *fault)
{
    return (int64_t)fault->kind << 32 | fault->atom;
}

void fault_note(struct fault *fault, struct fault met)
{
#pragma omp critical(fault)
    if (!fault->kind || met.step < fault->step ||
        (met.step == fault->step && precedence(&met) < precedence(fault)))
        *fault = met;
}

static bool describe(const struct fault *fault)
{
    int atom = fault->atom + 1;
    switch (fault->kind) {
    case FAULT_SPEED:
        return fail("atom %d is moving too fast at step %" PRId64 ", %.4g A/ps. " REMEDY, atom,
                    fault->step, fault->size);
    case FAULT_CONSTRAINT:
        return fail("the rigid bonds of atom %d cannot be held at step %" PRId64 ". " REMEDY, atom,
                    fault->step);
    case FAULT_ESCAPE:
        return fail("atom %d has moved too far from its patch at step %" PRId64 ". " REMEDY, atom,
                    fault->step);
    default:
        return fail("the force on atom %d is not finite at step %" PRId64
                    ". Check the coordinates for atoms that lie on top of each other.",
                    atom, fault->step);
    }
}

bool fault_agree(struct fault *fault, MPI_Comm comm)
{
    int64_t step = fault->kind ? fault->step : INT64_MAX;
    collective_reduce(&step, 1, MPI_INT64_T, MPI_MIN, comm);
    if (step == INT64_MAX)
        return true;
    int64_t own = fault->kind && fault->step == step ? precedence(fault) : INT64_MAX, first = own;
    collective_reduce(&first, 1, MPI_INT64_T, MPI_MIN, comm);
    bool ok = own != first || describe(fault);
    *fault = (struct fault){0};
    return failure_agree(ok, comm);
}
