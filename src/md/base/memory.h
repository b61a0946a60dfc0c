/* Memory that is always there. Like fatal.h, this builds without MPI. */
#ifndef MD_MEMORY_H
#define MD_MEMORY_H

#include <stddef.h>

/* Zeroed memory on a 64-byte boundary, for free(). Never NULL: ends the job if there is none. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size);

/* Makes room for `needed` elements in an array that has `*capacity`, and returns it. The old
 * elements are kept, the new ones are zero, and the alignment is allocate's. */
__attribute__((returns_nonnull)) void *reserve(void *array, size_t *capacity, size_t needed,
                                               size_t size);

/* Like allocate(), on huge pages where the grid is large and the kernel has them. A walk across the
 * planes of a grid otherwise misses the address translation cache at every step. */
float *allocate_grid(size_t floats);

#endif
