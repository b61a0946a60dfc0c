/* Loads hwloc and the compiler's unwinder when MPI starts.
 *
 * The module preloads Wraith into every process. A library that we named would be loaded there
 * first, in the place of a newer copy that the program brings, and would have to be on every node.
 * So our references to these two are weak, as are those to MPI. */
#ifndef SHIM_LATE_LIBRARIES_H
#define SHIM_LATE_LIBRARIES_H

/* The references to one that cannot be loaded stay NULL. */
void late_libraries_link(void);

#endif
