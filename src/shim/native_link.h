/* Links Wraith with the MPI library that the program loads.
 *
 * libwraith.so names no MPI, and all its references to one are weak. So it never brings in a
 * second, and costs a process without MPI little. The loader binds those references if the program
 * is linked with MPI. If it loads MPI later, as an interpreter does, we bind them ourselves. */
#ifndef SHIM_NATIVE_LINK_H
#define SHIM_NATIVE_LINK_H

/* Comes first in every entry point that may be called before MPI has started. If the program has
 * loaded no MPI, this loads the one that we were built with, or ends the process with a message. */
void native_link(void);

#endif
