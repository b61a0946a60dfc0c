/* A loaded object's dynamic symbols and imports, as the loader sees them. */
#ifndef SHIM_DYNAMIC_H
#define SHIM_DYNAMIC_H

#include "shim/libraries.h"

#include <stddef.h>

struct symbols {
    Elf64_Sym *table;
    size_t count;
    const char *names;
};

struct symbols dynamic_symbols(const struct library *library);

/* Returns what a look-up of `name` in this library alone gives, or NULL. */
void *dynamic_find(const struct library *library, const char *name);

/* Returns whether it defines, or else imports, a name that starts like this in either case. */
bool dynamic_has_prefix(const struct library *library, const char *prefix, bool is_defined);

static inline void *dynamic_address_of(const struct library *library, const Elf64_Sym *symbol)
{
    return symbol->st_shndx == SHN_UNDEF ? NULL : (void *)(library->bias + symbol->st_value);
}

bool library_is_mpi(const struct library *library);
bool library_is_fortran_binding(const struct library *library);

/* Returns what a name should lead to, given what it leads to `now`. */
typedef void *dynamic_choice(const struct library *library, const char *name, void *now);

/* Changes what later look-ups find in the library, whether the loader or dlsym makes them. */
void dynamic_rewrite_symbols(const struct library *library, dynamic_choice *choose);

/* Changes what the library itself calls. An import that is not bound yet leads to a stub. */
void dynamic_rewrite_imports(const struct library *library, dynamic_choice *choose);

/* Binds the library's weak references to what it does not define, which `choose` is given as NULL.
 * It leaves those for which that returns NULL. */
void dynamic_bind_weak(const struct library *library, dynamic_choice *choose);

/* Changes every word of the library's variables, which have no names. */
void dynamic_rewrite_variables(const struct library *library, void *(*choose)(void *now));

#endif
