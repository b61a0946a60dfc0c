/* The pages of our own arena that have memory behind them, in RAM or in swap. The others read as
 * zeros, but a load would commit them. */
#ifndef WIN_RESIDENT_H
#define WIN_RESIDENT_H

#include "win/extents.h"

/* Returns the next of them between two page boundaries, or an empty extent at `end`. A long run
 * comes in parts. `arena` is a view that reaches `end`. */
struct extent resident_next(char *arena, int64_t start, int64_t end);

/* Makes whole pages read as zeros, and commits none that it finds without memory. */
void resident_clear(char *arena, int64_t start, int64_t end);

#endif
