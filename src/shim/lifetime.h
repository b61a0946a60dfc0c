/* Start-up and shutdown of the MPI library and the ghosts. */
#ifndef SHIM_LIFETIME_H
#define SHIM_LIFETIME_H

/* Collective over all processes, and in a ghost never returns. Without `required` it is MPI_Init.
 * PMPI_Finalize undoes it. */
int lifetime_begin(int *argc, char ***argv, const int *required, int *provided);

/* The MPI error class of what failed during the shutdown, which has been raised already. */
extern int lifetime_final_error;

#endif
