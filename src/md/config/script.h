/* Runs a configuration as a Tcl script, on one rank. */
#ifndef MD_CONFIG_SCRIPT_H
#define MD_CONFIG_SCRIPT_H

#include "md/config/action.h"
#include "md/config/configuration.h"

struct script;
struct Tcl_Interp;

/* The script sets keywords in `config` and calls back as it goes. Both must outlive it. The words
 * become $argv0 and $argv. Paths are relative to the working directory. */
struct script *script_create(struct config *config, const struct script_callbacks *callbacks,
                             const char *name, int count, char *const arguments[]);
void script_destroy(struct script *script);

/* After `exit` these do nothing. For --check, the first notes an error of Tcl's and goes on. */
bool script_run_file(struct script *script, const char *path);
bool script_run_command(struct script *script, const char *command);

/* For tclForces, which runs in it. */
struct Tcl_Interp *script_interpreter(const struct script *script);

/* Around whatever may run tclForces, during which the script cannot give commands that need atoms.
 */
void script_set_acting(struct script *script, bool acting);

#endif
