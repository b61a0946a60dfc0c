/* Puts Wraith in the MPI library's place, for everyone else in the process.
 *
 * Fortran bindings and profilers call PMPI_*, and some define those names too and find the next
 * with dlsym. Whatever would reach the MPI library, and a world with ghosts in it, is led to our
 * entry points. A profiler that was loaded behind us is moved ahead, and our own calls pass it by.
 */
#ifndef SHIM_IMPORTS_H
#define SHIM_IMPORTS_H

#include "shim/libraries.h"

/* The exported forms of these first call a profiler that stands behind us, and that reaches them by
 * the inner ones. They are defined with the entry points. */
enum { INNER_FORMS = 3 };
extern const struct inner_form {
    const char *name;
    void *function;
} imports_inner_forms[INNER_FORMS];

/* Covers every object that is loaded now, and later look-ups. Also runs when we are loaded. */
void imports_redirect(void);

/* Returns the form of this entry point in a profiler that stands behind us, or NULL. */
void *imports_profiler(const char *name);

/* Returns whether we have an entry point of this name, plain or shifted. */
bool imports_has_entry(const char *name);

/* Returns whether the object is neither Wraith nor a part of the MPI library. */
bool imports_is_foreign(const struct library *library);

#endif
