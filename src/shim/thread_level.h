/* The progress thread needs MPICH at MPI_THREAD_SERIALIZED. The program is shown the
 * level that it would have had. */
#ifndef SHIM_THREAD_LEVEL_H
#define SHIM_THREAD_LEVEL_H

#include "stats/stats.h"

/* Stands for PMPI_Init_thread, or with `required` NULL for PMPI_Init. */
int thread_level_init(int *argc, char ***argv, const int *required, int *provided);

/* Once start-up has looked for a GPU: returns whether there is to be a progress thread. */
enum thread_state thread_level_verdict(void);

#endif
