/* Fortran bindings and profilers call PMPI_*, which would take them past us to a world with ghosts
 * in it. So we aim their imports at our own entry points. */
#ifndef SHIM_IMPORTS_H
#define SHIM_IMPORTS_H

/* Covers every object that is loaded now, apart from the host MPI and those that hold Wraith. Also
 * runs when we are loaded. */
void imports_redirect(void);

#endif
