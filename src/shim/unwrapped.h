/* The MPI library may have functions that its mpi.h did not declare when Wraith was built. A call
 * to one would not keep the progress thread out. */
#ifndef SHIM_UNWRAPPED_H
#define SHIM_UNWRAPPED_H

#include <stdbool.h>

/* Returns whether any object that is loaded now imports one, in C or through Fortran. */
bool unwrapped_is_imported(void);

/* Such a function would be given the world with its ghosts, or a window that the MPI library does
 * not know. So a call of one, from any object that is loaded now, ends the job with a message. */
void unwrapped_forbid(void);

#endif
