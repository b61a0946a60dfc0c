/* Memory for the short-range code, which also builds without MPI and the rest of the engine. */
#ifndef MD_NONBONDED_STORAGE_H
#define MD_NONBONDED_STORAGE_H

#include <stddef.h>

/* Zeroed, aligned to a cache line, and never NULL: a shortage ends the process. free() frees it. */
void *storage_allocate(size_t count, size_t size);

/* Returns array, or a larger copy of it, with room for count elements. Elements that it adds are
 * zero. array may be NULL if *capacity is 0. */
void *storage_reserve(void *array, size_t *capacity, size_t count, size_t size);

#endif
