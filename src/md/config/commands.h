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
    bool acting;               /* a command that comes now is from calcforces */
    int catches;               /* that enclose the current command; counted only for --check */
    int skipped;               /* the actions and problems that --check has passed over */
    const char *resumed_place; /* of the current command, once --check has resumed its file */
};

/* words[0] is the command. Returns a Tcl status. */
typedef int command_handler(struct script *script, int count, const char **words);

/* Sets or gives the keyword that words[0] names. */
command_handler script_keyword;

/* Whatever the letter case; NULL if there is no such command. */
command_handler *command_find(const char *name);

/* The names, as NAMD spells them, of group `index` of the commands; NULL after the last. */
const char *command_group(int index);

/* For suggestions, separated by spaces. */
extern const char command_names[];

/* Raises `failure` as a Tcl error at the current place. */
int script_error(struct script *script);

/* The same, but --check notes the problem and goes on, unless the script would catch it. */
int script_problem(struct script *script);

/* For the commands of other files. */
int command_misused(struct script *script, int count, const char **words, const char *expected);
int command_request(struct script *script, struct request *request);
command_handler command_cv, command_constant_forces;

/* Initialises `joined`, which the caller frees. */
void join_words(Tcl_DString *joined, int count, const char **words);

#endif
