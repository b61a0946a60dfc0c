/* Writes tensors in NumPy's format. */
#ifndef TENSOR_DUMP_H
#define TENSOR_DUMP_H

#include "tensor.h"

/* One rank writes a.npy, b.npy and c.npy, making the folder if need be. Returns false with the
 * reason in `failure`. */
bool dump(const struct tensor tensors[TENSOR_COUNT], const char *folder);

#endif
