/* NAMD's Tcl commands, and what they share with script.c. */
#ifndef MD_CONFIG_COMMANDS_H
#define MD_CONFIG_COMMANDS_H

#include "md/config/action.h"
#include "md/config/configuration.h"

#include <tcl.h>

struct script {
    Tcl_Interp *tcl;
    struct config *config;
    const struct script_callbacks *callbacks;
    char *folder;    /* the working directory at the start */
    char place[512]; /* of the current command */
    bool stopped, failed;
};

/* words[0] is the command. Returns a Tcl status. */
typedef int command_handler(struct script *script, int count, const char **words);

/* Whatever the letter case; NULL if there is no such command. */
command_handler *command_find(const char *name);

/* For suggestions, separated by spaces. */
extern const char command_names[];

/* Raises `failure` as a Tcl error at the current place. */
int script_error(struct script *script);

/* Initialises `joined`, which the caller frees. */
void join_words(Tcl_DString *joined, int count, const char **words);

#endif
