/* Memory for grids. */
#ifndef MD_PME_GRIDS_H
#define MD_PME_GRIDS_H

#include <stddef.h>

/* Like allocate(), on huge pages where the grid is large and the kernel has them. A walk across the
 * planes of a grid otherwise misses the address translation cache at every step. */
float *grid_allocate(size_t floats);

#endif
