/* What a configuration says, keyword by keyword. Only rank 0 has one. */
#ifndef MD_INPUT_CONFIGURATION_H
#define MD_INPUT_CONFIGURATION_H

#include "md/input/pdb.h"
#include "md/names.h"
#include "md/settings.h"

/* Before the first run, a keyword keeps the value from the highest of these. */
enum authority { FROM_NOWHERE, FROM_DEMO, FROM_SCRIPT, FROM_COMMAND_LINE };

struct given {
    enum authority authority;
    char *value;
    char *place; /* such as "run.namd:12" */
};

/* The values of a keyword that may be repeated. */
struct path_list {
    int count;
    size_t capacity;
    struct given *entries;
};

struct config {
    struct settings settings;
    struct cell_settings cell;
    struct output_names output;

    int demo_atoms; /* not 0 if the demo stands in for the structure and the parameters */
    char *structure, *coordinates, *binary_coordinates;
    char *velocities, *binary_velocities, *extended_system;
    struct path_list parameters;
    bool charmm, xplor;
    double temperature;
    enum velocity_source { VELOCITIES_DRAWN, VELOCITIES_PDB, VELOCITIES_BINARY } velocity_source;
    double pme_spacing;
    enum { SPLITTING_C1, SPLITTING_C2 } long_splitting;
    enum { SPLIT_BY_HYDROGEN, SPLIT_BY_POSITION } split_patch;

    char *fixed_file, *anchor_file, *constant_file, *damping_file;
    enum pdb_column fixed_column, constant_column, damping_column;
    bool select_axes, selected_axes[3];

    int64_t step;      /* firsttimestep, which each run advances */
    int64_t last_step; /* numsteps */
    bool minimization;
    bool exited; /* the script called `exit` */

    bool started;        /* only what a script may change between runs can still be set */
    struct given *given; /* for each keyword */
};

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

/* Checks the keywords against each other, reads the .xsc file, and works out what follows from
 * them. Call it once, before the system is built. */
bool config_validate(struct config *config);

/* The same for what a script may change, before each run. */
bool config_validate_run(struct config *config);

/* Describes a keyword's error, after the place where it was set, and returns false. */
__attribute__((format(printf, 3, 4))) bool config_fail(const struct config *config,
                                                       const char *name, const char *format, ...);

#endif
