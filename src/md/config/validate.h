/* What the files that validate a configuration share. All note their problems, as config_note()
 * does. */
#ifndef MD_CONFIG_VALIDATE_H
#define MD_CONFIG_VALIDATE_H

#include "md/config/configuration.h"

/* At this power, 1.5 angstrom from the anchor is already 4e17 times the force constant. */
#define MAX_RESTRAINT_EXPONENT 100

/* Whether each of `others`, which are separated by spaces, is set, as the value of `name` demands.
 */
bool validate_needs(struct config *config, const char *name, const char *others);

/* Before any file is read, so that an error comes at once and with the line that names the file. */
void validate_inputs(struct config *config);

/* Restraints, walls, fields and scripts. */
void validate_forces(struct config *config);
void validate_forces_for_run(struct config *config);

#endif
