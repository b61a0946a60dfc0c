/* Callbacks that are made through the C++ bindings, which MPI-3 removed and the libraries kept. */
#ifndef SHIM_CXX_H
#define SHIM_CXX_H

/* Open MPI's binding registers functions of its own with the library, by no entry point of MPI.
 * Given one of its imports, returns the function that it should register in place of `now`. */
void *cxx_trampoline_for(const char *name, void *now);

/* MPICH's passes the callback a temporary MPI::Comm, in which this puts the program's handle. */
void cxx_show_world(void *object);

#endif
