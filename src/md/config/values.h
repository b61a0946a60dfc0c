/* What a configuration says, keyword by keyword. Only rank 0 has one. */
#ifndef MD_CONFIG_VALUES_H
#define MD_CONFIG_VALUES_H

#include "md/names.h"
#include "md/readers/pdb.h"
#include "md/settings.h"

#define MOST_PROBLEMS 100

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

/* An error in an option of a feature that was off. It counts only if that is turned on. */
struct objection {
    char *keyword, *message;
};

struct config {
    struct settings settings;
    struct cell_settings cell;
    struct output_names output;

    int demo_atoms; /* not 0 if the demo stands in for the structure and the parameters */
    char *folder;   /* cwd */
    char *structure, *coordinates, *binary_coordinates;
    char *velocities, *binary_velocities, *extended_system;
    struct path_list parameters;
    bool charmm, xplor;
    bool amber, read_exclusions;
    char *parm_file, *amber_coordinates;
    double scnb;
    bool lone_pairs, extra_bonds, cosine_angles;
    struct path_list extra_files;
    double temperature;
    enum velocity_source { VELOCITIES_DRAWN, VELOCITIES_PDB, VELOCITIES_BINARY } velocity_source;
    double pme_spacing;
    enum { SPLITTING_C1, SPLITTING_C2 } long_splitting;
    enum { SPLIT_BY_HYDROGEN, SPLIT_BY_POSITION } split_patch;

    char *fixed_file, *anchor_file, *constant_file, *damping_file, *coupling_file;
    enum pdb_column fixed_column, constant_column, damping_column, coupling_column;
    bool select_axes, selected_axes[3];

    bool colvars, constant_force, tcl_bc;
    struct path_list colvars_files, force_scripts;
    char *colvars_input, *steering_file, *force_file, *bc_script, *bc_arguments;

    int64_t step;      /* firsttimestep, which each run advances */
    int64_t last_step; /* numsteps */
    bool minimization;
    bool zero_momentum; /* as asked for; run_settings has whether it acts */
    bool exited;        /* the script called `exit` */

    bool started;        /* only what a script may change between runs can still be set */
    struct given *given; /* for each keyword */
    int objection_count;
    size_t objection_room;
    struct objection *objections;

    bool checking; /* --check: go on after a problem, to find the rest */
    /* What is sound in spite of any problems: the cell, the cutoff and the mesh; the names of the
     * structure and the parameters; and the atoms, though perhaps not their terms. */
    bool measurable, loadable, loaded;
    int problem_count;
    char *problems[MOST_PROBLEMS];
};

#endif
