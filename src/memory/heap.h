/* MPI_Alloc_mem's memory. It comes from the arena, so windows over it are mapped. Under the global
 * lock. */
#ifndef MEMORY_HEAP_H
#define MEMORY_HEAP_H

#include <stdbool.h>
#include <stdint.h>

/* Returns zeroed memory, or NULL if the arena cannot meet the request. */
void *heap_allocate(int64_t size, int64_t alignment);

/* Returns false, and does nothing, for memory that is not from heap_allocate. */
bool heap_free(void *memory);

#endif
