/* What a script asks of the program that runs it. */
#ifndef MD_CONFIG_ACTION_H
#define MD_CONFIG_ACTION_H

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

struct script_callbacks {
    /* A failure ends the script, and `catch` cannot prevent that. */
    bool (*act)(void *context, const struct action *action);
    void *context;
    int ranks;
};

#endif
