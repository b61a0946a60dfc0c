/* Loads a driver's functions at run time. */
#ifndef MD_GPU_SYMBOLS_H
#define MD_GPU_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>

struct symbol {
    const char *name;
    void *pointer; /* where the function's address goes */
};

/* For a list of functions: the members of a struct named api, and their struct symbols. The name is
 * expanded first, since a header may map it to the version of the function that it declares. */
#define SYMBOL_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define SYMBOL_TEXT(name) #name
#define SYMBOL_ENTRY(name) {SYMBOL_TEXT(name), &api.name},

/* symbols ends with a NULL name. what names the library in the message of a failure. */
bool symbols_load(const char *library, const char *what, const struct symbol *symbols, char *error,
                  size_t error_size);

#endif
