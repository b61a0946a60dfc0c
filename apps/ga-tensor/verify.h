/* Checks a result without tiles, permutations or dgemm. */
#ifndef TENSOR_VERIFY_H
#define TENSOR_VERIFY_H

#include "tensor.h"

/* Collective, and every rank gets the answer. */
bool verify(const struct plan *plan, const struct tensor *result);

#endif
