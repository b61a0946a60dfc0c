/* The timed loop: draw a task, get two tiles, permute, multiply, accumulate. */
#ifndef TENSOR_CONTRACT_H
#define TENSOR_CONTRACT_H

#include "options.h"
#include "tensor.h"

enum phase { PHASE_COUNTER, PHASE_GET, PHASE_PERMUTE, PHASE_DGEMM, PHASE_ACCUMULATE, PHASE_COUNT };

/* Sums over the ranks, but for `wall`. Permute and dgemm count CPU time: by the wall clock, a
 * spinning helper that took half of a rank's core would look like more computing. */
struct totals {
    double seconds[PHASE_COUNT];
    double tasks, flops;
    double bare_seconds, bare_flops; /* dgemm alone on the largest tile, after the contraction */
    double wall;
};

/* The private memory that a rank needs. */
double contract_buffer_bytes(const struct plan *plan, const struct options *options);

/* Collective. Adds the contraction of tensors A and B to C. */
struct totals contract(const struct plan *plan, const struct tensor tensors[TENSOR_COUNT],
                       const struct options *options);

#endif
