/* What the program learns from, and tells, the libraries under it. Wraith may be absent. */
#ifndef TENSOR_RUNTIME_H
#define TENSOR_RUNTIME_H

#include <stdbool.h>

/* Call this before MPI_Init. */
void runtime_prepare(void);

bool runtime_has_wraith(void);

/* The ghosts that serve `ranks` ranks which share memory. Call this after MPI_Init. */
int runtime_ghosts(int ranks);

bool runtime_has_progress_thread(void);

/* Marks a region of Wraith's trace. */
void runtime_region_begin(const char *name);
void runtime_region_end(void);

#endif
