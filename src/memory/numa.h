/* The NUMA node on which a page of an arena lands. Left alone, it is that of whoever touches the
 * page first, who may be a neighbour or a ghost. Callers hold the global lock. */
#ifndef MEMORY_NUMA_H
#define MEMORY_NUMA_H

#include <stdint.h>

/* Has the new pages that start within a range of the arena of `process` go where this process
 * would put them, whoever touches them. Does nothing if that depends on which of its threads
 * touches them. */
void numa_adopt(int process, int64_t offset, int64_t size);

#endif
