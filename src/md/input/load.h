/* From a settled configuration to the system and its initial state, on one rank. */
#ifndef MD_INPUT_LOAD_H
#define MD_INPUT_LOAD_H

#include "md/input/configuration.h"
#include "md/input/source.h"

/* Whatever the result, the system must be freed with system_free(). */
bool load_system(const struct config *config, struct system *system);

/* These return NULL on failure. Velocities must come from a file. */
struct source *load_positions(const struct config *config, int atom_count);
struct source *load_velocities(const struct config *config, int atom_count);

#endif
