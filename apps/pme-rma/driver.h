/* Rank 0's part: it runs the configuration, reads the files that it names, and gives the commands.
 */
#ifndef MD_DRIVER_H
#define MD_DRIVER_H

#include "job.h"
#include "options.h"

#include "md/output/file.h"

struct driver {
    struct job *job;
    const struct options *options;
    struct config *config;
    struct script *script;
    /* Fixed atoms and restraints are read at the start or never. */
    bool has_fixed_atoms, has_restraints;
    bool has_run;
    bool after_dynamics;   /* so there is a run that `run norepeat` can go on from */
    struct path last_name; /* outputName at the last run that took steps; empty without one */
    bool counts_steps;     /* the script has had a `run` or `minimize`, so numsteps means nothing */
};

/* Gives every command but COMMAND_QUIT. */
bool driver_run(struct job *job, const struct options *options, struct config *config);

/* Adds the present settings to the command, and has all ranks carry it out. --check skips it. */
bool driver_give(const struct driver *driver, struct command command);

#endif
