/* NAMD's binary files: a 32-bit count of atoms, then three doubles for each, in either byte order.
 */
#ifndef MD_READERS_BINARY_H
#define MD_READERS_BINARY_H

#include <stdbool.h>
#include <stdio.h>
#include <zlib.h>

struct binary {
    const char *path;
    int atom_count, next_atom;
    FILE *plain; /* one of these two is open */
    gzFile packed;
    const char *fault; /* the first in unpacking */
    bool swapped;      /* the file has the other byte order */
};

/* `path` must outlive the reader. Whatever the result, the reader must be closed. */
bool binary_open(struct binary *binary, const char *path, int atom_count);

/* Accepts a reader that is all zero, or closed already. */
void binary_close(struct binary *binary);

/* Reads the next `count` atoms. The file must end with its last. */
bool binary_read(struct binary *binary, int count, double *values);

#endif
