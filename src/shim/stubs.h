/* Serial stand-ins for MPI, such as MUMPS's libmpiseq, that an interpreter has loaded privately.
 *
 * Without Wraith only the libraries that name such a stub would find it, and another may use a real
 * MPI beside them. But the loader finds our entry points first. A stub that is linked into the
 * program needs none of this: it is moved ahead of us, like a profiler (imports.h). */
#ifndef SHIM_STUBS_H
#define SHIM_STUBS_H

#include "shim/libraries.h"

/* Notes that the objects from this place in the list on are loaded by the program itself. */
void stubs_start(int count);

/* For an object that the program is linked with, which may as well be a profiler. */
bool stubs_is_linked_one(const struct library *library);

/* Returns whether the function lies in such an object. */
bool stubs_hold(const void *function);

/* `library` is one of the list `libraries`. */
bool stubs_is_one(const struct library *libraries, const struct library *library);

/* Leads the calls of an object that has just been loaded to the stub that it has named, if any. */
void stubs_bind(const struct library *libraries, int count, const struct library *library);

#endif
