/* The MPI library beneath us. */
#ifndef SHIM_NATIVE_CHECK_H
#define SHIM_NATIVE_CHECK_H

/* Before MPI starts: ends the process with a message if the program uses an MPI of another family
 * or an older release than we were built for, or a static one. Otherwise loads the MPI library's
 * Fortran binding, and redirects all imports. */
void native_check(void);

#endif
