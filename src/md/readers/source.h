/* Initial positions or velocities, read one range of atoms at a time. */
#ifndef MD_READERS_SOURCE_H
#define MD_READERS_SOURCE_H

#include "md/system.h"

/* Rank 0 has a source, and the others pass NULL for it. It has been read through and checked before
 * the engine sees it: it has a finite value for each atom of the system. */
struct source;

/* These return NULL after describing the error. A file's values are multiplied by `scale`. */
struct source *source_open_pdb(const char *path, int atom_count, double scale);
struct source *source_open_binary(const char *path, int atom_count, double scale);
struct source *source_open_inpcrd(const char *path, int atom_count);

/* Values that are computed, as source_read() gives them. */
typedef void source_generator(int atom_count, int first, int count, double *values);
struct source *source_open_generator(source_generator *generate, int atom_count);

/* Accepts NULL. */
void source_close(struct source *source);

/* Fills values[3 * (i - first) + axis] for first <= i < first + count, in angstrom or angstrom/fs.
 * Ranges follow each other without gaps, and first = 0 starts again. */
void source_read(struct source *source, int first, int count, double *values);

/* The end of a range that starts at `first`, has a convenient size, and splits no hydrogen group.
 */
int source_range_end(const struct system *system, int first);

#endif
