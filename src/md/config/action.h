/* What a script asks of the program that runs it. */
#ifndef MD_CONFIG_ACTION_H
#define MD_CONFIG_ACTION_H

#include "md/base/vector.h"

#include <stdbool.h>
#include <stdint.h>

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

enum request_kind {
    REQUEST_STDOUT,
    REQUEST_CONSTANT_FORCES, /* consForceConfig */
    REQUEST_CV_CONFIG,
    REQUEST_CV_CONFIG_FILE,
    REQUEST_CV_LOAD,
    REQUEST_CV_SAVE,
    REQUEST_CV_RESET,
    REQUEST_CV_UPDATE,
    REQUEST_CV_DELETE_BIAS,
    REQUEST_CV_VALUE,
    REQUEST_CV_STEP,
};

/* A command whose failure leaves everything as it was, so that a script may `catch` it. */
struct request {
    enum request_kind kind;
    const char *text; /* a configuration, a path or a name */
    const char *place;
    bool lists_problems; /* note each of a file, and not only fail with the first */
    int count;           /* of atoms, numbered from 0 and not yet checked, and of their forces */
    const long *atoms;
    const struct vector *forces;
    double answer;
};

struct script_callbacks {
    /* A failure ends the script, and `catch` cannot prevent that. */
    bool (*act)(void *context, const struct action *action);
    bool (*request)(void *context, struct request *request);
    void *context;
    int ranks;
};

#endif
