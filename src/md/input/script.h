/* Runs a configuration as a Tcl script, on one rank. */
#ifndef MD_INPUT_SCRIPT_H
#define MD_INPUT_SCRIPT_H

#include "md/input/configuration.h"

enum action_kind {
    ACTION_START,
    ACTION_RUN,
    ACTION_MINIMIZE,
    ACTION_DRAW_VELOCITIES,  /* reinitvels */
    ACTION_SCALE_VELOCITIES, /* rescalevels */
    ACTION_RELOAD,           /* reinitatoms */
    ACTION_WRITE_STATE,      /* output */
    ACTION_WRITE_FORCES,     /* output onlyforces */
};

/* A command that needs the atoms. */
struct action {
    enum action_kind kind;
    int64_t steps;
    bool no_repeat;   /* run norepeat */
    double number;    /* a temperature or a factor */
    const char *name; /* of files, without their endings; NULL for the usual ones */
};

struct script_callbacks {
    /* A failure ends the script, and `catch` cannot prevent that. */
    bool (*act)(void *context, const struct action *action);
    void *context;
    int ranks;
};

/* Sets keywords in `config` and calls back as the script goes. Paths in the script are relative
 * to the working directory. */
bool script_run(const char *path, struct config *config, const struct script_callbacks *callbacks);

#endif
