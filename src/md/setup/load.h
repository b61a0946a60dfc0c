/* From a validated configuration to the system and its initial state, on one rank. */
#ifndef MD_SETUP_LOAD_H
#define MD_SETUP_LOAD_H

#include "md/config/configuration.h"
#include "md/readers/source.h"

/* Notes the first problem of each file, and fails if the configuration has any. Whatever the
 * result, the system must be freed with system_free(). */
bool load_system(struct config *config, struct system *system);

/* These return NULL on failure. Velocities must come from a file. */
struct source *load_positions(const struct config *config, int atom_count);
struct source *load_velocities(const struct config *config, int atom_count);

/* The same from a named file, which is a PDB file unless it is `binary`. */
struct source *load_position_file(const char *path, bool binary, int atom_count);
struct source *load_velocity_file(const char *path, bool binary, int atom_count);

#endif
