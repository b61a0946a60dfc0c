/* Prints what was measured. */
#ifndef TENSOR_RESULTS_H
#define TENSOR_RESULTS_H

#include "contract.h"
#include "machine.h"

/* `correct` counts only with --verify. */
void results_print(const struct options *options, const struct plan *plan,
                   const struct machine *machine, const struct totals *totals, bool correct);

#endif
