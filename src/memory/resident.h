/* The pages of our own arena that have memory behind them, in RAM or in swap. The others read as
 * zeros, but a load would commit them. Callers hold the arena's lock. */
#ifndef MEMORY_RESIDENT_H
#define MEMORY_RESIDENT_H

#include "util/extents.h"

/* Returns the next of them between two page boundaries, or an empty extent at `end`. A long run
 * comes in parts. */
struct extent resident_next(int64_t start, int64_t end);

/* Makes whole pages read as zeros, and commits none that it finds without memory. */
void resident_clear(int64_t offset, int64_t size);

/* The same, by returning their memory to the kernel. */
void resident_discard(int64_t offset, int64_t size);

#endif
