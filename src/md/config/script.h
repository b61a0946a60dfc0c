/* Runs a configuration as a Tcl script, on one rank. */
#ifndef MD_CONFIG_SCRIPT_H
#define MD_CONFIG_SCRIPT_H

#include "md/config/action.h"
#include "md/config/configuration.h"

/* Sets keywords in `config` and calls back as the script goes. Paths in the script are relative
 * to the working directory. */
bool script_run(const char *path, struct config *config, const struct script_callbacks *callbacks);

#endif
