/* The objects that are loaded in this process. */
#ifndef SHIM_LIBRARIES_H
#define SHIM_LIBRARIES_H

#include <link.h>
#include <stdbool.h>

struct library {
    const char *path; /* empty for the program */
    ElfW(Addr) bias;
    const ElfW(Phdr) * segments;
    int segment_count;
};

/* Returns the list, for the caller to free. */
struct library *libraries_list(int *count);

/* Returns the object that holds `address`, or NULL. */
const struct library *libraries_find(const struct library *libraries, int count,
                                     const void *address);

/* Returns the object that holds this code: libwraith.so, or whatever linked libwraith.a. */
const struct library *libraries_find_ours(const struct library *libraries, int count);

/* Returns the library's segment of this type that holds `address`, or NULL. */
const ElfW(Phdr) *
    library_segment(const struct library *library, ElfW(Word) type, const void *address);

#endif
