/* Sets, reads and validates the keywords of a configuration. */
#ifndef MD_CONFIG_CONFIGURATION_H
#define MD_CONFIG_CONFIGURATION_H

#include "md/config/values.h"

/* Every keyword has its default, and the command line's settings are left 0. */
void config_init(struct config *config);
void config_free(struct config *config);

/* Keywords are matched whatever their letter case. */
bool config_knows(const char *name);

/* Errors leave out the place, which the caller knows best. */
bool config_set(struct config *config, const char *name, const char *value,
                enum authority authority, const char *place);

/* `name` must be known. */
const struct given *config_given(const struct config *config, const char *name);
bool config_has(const struct config *config, const char *name);

/* The keyword's value, or its default, or NULL. `name` must be known. */
const char *config_value(const struct config *config, const char *name);

bool config_is_on(const struct config *config, const char *name);

/* Returns `good`. Otherwise `failure` also joins config.problems, unless it is there already. */
bool config_note(struct config *config, bool good);

/* For after a series of config_note(). If there are problems, `failure` becomes the first. */
bool config_is_sound(const struct config *config);

/* Checks the keywords against each other, reads the .xsc file, and works out what follows from
 * them. Call it once, before the system is built. It notes all the problems that it finds. */
bool config_validate(struct config *config);

/* The same for what a script may change, before each run. */
bool config_validate_run(struct config *config);

/* Describes a keyword's error, after the place where it was set, and returns false. */
__attribute__((format(printf, 3, 4))) bool config_fail(const struct config *config,
                                                       const char *name, const char *format, ...);

#endif
