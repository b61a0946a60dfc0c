/* The simulation as all ranks see it. Rank 0 runs the script and gives commands, which every rank
 * then carries out. */
#ifndef MD_JOB_H
#define MD_JOB_H

#include "md/engine/engine.h"
#include "md/names.h"

enum command_kind {
    COMMAND_START,
    COMMAND_RUN,
    COMMAND_MINIMIZE,
    COMMAND_EVALUATE, /* the forces, with no step and no output */
    COMMAND_DRAW_VELOCITIES,
    COMMAND_SCALE_VELOCITIES,
    COMMAND_LOAD_POSITIONS, /* and the cell */
    COMMAND_LOAD_VELOCITIES,
    COMMAND_SHARE_COLVARS, /* these two pass on what rank 0 has changed */
    COMMAND_SHARE_CONSTANT_FORCES,
    COMMAND_START_SCRIPTS,
    COMMAND_WRITE_STATE,
    COMMAND_WRITE_FORCES,
    COMMAND_PME_BENCH,
    COMMAND_REPORT,
    COMMAND_QUIT,
};

struct command {
    enum command_kind kind;
    struct settings settings;
    struct cell_settings cell; /* to start with, or to load */
    int64_t step;              /* where the simulation stands */
    int64_t count;             /* of steps or repeats; for COMMAND_QUIT, the exit status */
    double number;             /* a temperature or a factor */

    /* These mean something only on rank 0. */
    struct source *source;
    const char *name; /* for COMMAND_START_SCRIPTS, the text of tclBCScript or NULL */
    const struct output_names *names;
};

struct job {
    MPI_Comm comm;
    struct system system; /* rank 0 builds it before COMMAND_START */
    struct engine *engine;
    struct output *output;
    struct colvars *colvars; /* NULL while Colvars is off; the others have copies of rank 0's */
    struct tcl_forces *tcl_forces; /* rank 0 makes it before COMMAND_START_SCRIPTS */
    struct tcl_bc *tcl_bc;
    char *first_folder; /* to return to, if this rank has followed rank 0 to another */
    bool broken;        /* a failure has left the atoms unfit to be written */
};

/* On rank 0. Once the job is broken, only COMMAND_QUIT may follow. */
bool job_command(struct job *job, const struct command *command);

/* On the other ranks, until COMMAND_QUIT. Returns the exit status. */
int job_follow(struct job *job);

#endif
