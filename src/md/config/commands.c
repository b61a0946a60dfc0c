#include "md/config/commands.h"

#include "md/base/failure.h"
#include "md/base/say.h"
#include "md/config/keywords.h"
#include "md/config/units.h"

#include <stdio.h>
#include <string.h>

#define MOST_STEPS 1000000000000000
#define MOST_SKIPPED 10000

void join_words(Tcl_DString *joined, int count, const char **words)
{
    Tcl_DStringInit(joined);
    for (int i = 0; i < count; i++) {
        if (i > 0)
            Tcl_DStringAppend(joined, " ", 1);
        Tcl_DStringAppend(joined, words[i], -1);
    }
}

int script_error(struct script *script)
{
    Tcl_SetObjResult(script->tcl, Tcl_ObjPrintf("%s: %s", script->place, failure));
    Tcl_SetErrorCode(script->tcl, "WRAITH", NULL);
    return TCL_ERROR;
}

/* Ends the script at once. Unless it ends well, `failure` says why. */
static int script_stop(struct script *script, bool good)
{
    script->stopped = true;
    script->failed = !good;
    Tcl_CancelEval(script->tcl, NULL, NULL, TCL_CANCEL_UNWIND);
    return TCL_ERROR;
}

/* A loop that an error or the motion of the atoms would end has no end under --check. */
static int count_skipped(struct script *script)
{
    if (++script->skipped < MOST_SKIPPED)
        return TCL_OK;
    say_warning("%s: --check stops here, after %d commands that it could not carry out.",
                script->place, MOST_SKIPPED);
    script->config->exited = true;
    return script_stop(script, true);
}

int script_problem(struct script *script)
{
    struct config *config = script->config;
    if (!config->checking || script->catches)
        return script_error(script);
    config_note(config, fail("%s: %s", script->place, failure));
    return config->problem_count < MOST_PROBLEMS ? count_skipped(script)
                                                 : script_stop(script, false);
}

static int refuse_in_calcforces(struct script *script)
{
    fail("this command cannot be used while the forces are being set up or computed.");
    return script_error(script);
}

static int act(struct script *script, struct action action)
{
    if (script->acting)
        return refuse_in_calcforces(script);
    if (!script->callbacks->act(script->callbacks->context, &action))
        return script_stop(script, false);
    Tcl_ResetResult(script->tcl);
    return script->config->checking ? count_skipped(script) : TCL_OK;
}

int command_request(struct script *script, struct request *request)
{
    bool needs_atoms = request->kind != REQUEST_STDOUT;
    if (script->acting && needs_atoms && request->kind < REQUEST_CV_VALUE)
        return refuse_in_calcforces(script);
    if (needs_atoms && !script->config->started &&
        act(script, (struct action){.kind = ACTION_START}) != TCL_OK)
        return TCL_ERROR;
    char place[sizeof script->place]; /* calcforces may run commands of its own */
    request->place = memcpy(place, script->place, sizeof place);
    request->lists_problems = script->config->checking && !script->catches;
    bool good = script->callbacks->request(script->callbacks->context, request);
    request->place = NULL;
    return good ? TCL_OK : script_problem(script);
}

int command_misused(struct script *script, int count, const char **words, const char *expected)
{
    Tcl_DString given;
    join_words(&given, count - 1, words + 1);
    fail("%s takes %s, not '%.80s'.", words[0], expected, Tcl_DStringValue(&given));
    Tcl_DStringFree(&given);
    return script_problem(script);
}

static int run(struct script *script, int count, const char **words)
{
    long steps;
    bool no_repeat = count == 3 && strcasecmp(words[1], "norepeat") == 0;
    if (count != 2 + no_repeat || !parse_whole(words[count - 1], 0, MOST_STEPS, &steps))
        return command_misused(script, count, words, "a whole number of steps");
    bool minimize = strcasecmp(words[0], "minimize") == 0 || script->config->minimization;
    return act(script, (struct action){minimize ? ACTION_MINIMIZE : ACTION_RUN, .steps = steps,
                                       .no_repeat = no_repeat});
}

static int draw_velocities(struct script *script, int count, const char **words)
{
    double temperature = 0;
    if (count == 2 && word_index("yes on true", words[1]) >= 0)
        say_warning("%s: as in NAMD, `reinitvels %s` means 0 K. Give it a temperature.",
                    script->place, words[1]);
    else if (count != 2 ||
             !(parse_number(words[1], &temperature) ||
               units_convert("temperature", words[1], &temperature)) ||
             temperature < 0)
        return command_misused(script, count, words, "a temperature");
    return act(script, (struct action){ACTION_DRAW_VELOCITIES, .number = temperature});
}

static int scale_velocities(struct script *script, int count, const char **words)
{
    double factor;
    if (count != 2 || !parse_number(words[1], &factor))
        return command_misused(script, count, words, "a factor");
    return act(script, (struct action){ACTION_SCALE_VELOCITIES, .number = factor});
}

static int reload(struct script *script, int count, const char **words)
{
    if (count > 2)
        return command_misused(script, count, words, "the name of a restart set, or nothing");
    return act(script, (struct action){ACTION_RELOAD, .name = count == 2 ? words[1] : NULL});
}

static int output(struct script *script, int count, const char **words)
{
    int forces = count == 3 ? word_index("withforces onlyforces", words[1]) : -1;
    if (count != 2 + (forces >= 0) || word_index("withforces onlyforces", words[count - 1]) >= 0)
        return command_misused(script, count, words,
                               "a name, perhaps after onlyforces or withforces");
    const char *name = words[count - 1];
    if (forces != 1 && act(script, (struct action){ACTION_WRITE_STATE, .name = name}) != TCL_OK)
        return TCL_ERROR;
    return forces < 0 ? TCL_OK : act(script, (struct action){ACTION_WRITE_FORCES, .name = name});
}

static int startup(struct script *script, int count, const char **words)
{
    if (count != 1)
        return command_misused(script, count, words, "nothing");
    return act(script, (struct action){.kind = ACTION_START});
}

static int print(struct script *script, int count, const char **words)
{
    (void)script;
    Tcl_DString line;
    join_words(&line, count - 1, words + 1);
    printf("TCL: %s\n", Tcl_DStringValue(&line));
    fflush(stdout);
    Tcl_DStringFree(&line);
    return TCL_OK;
}

static int leave(struct script *script, int count, const char **words)
{
    bool good = strcasecmp(words[0], "exit") == 0 && (count == 1 || strcmp(words[1], "0") == 0);
    Tcl_DString command;
    join_words(&command, count, words);
    fail("the script ended with `%s`.", Tcl_DStringValue(&command));
    Tcl_DStringFree(&command);
    if (script->acting) /* the step must be finished first */
        return script_error(script);
    fail("%s: %s", script->place, failure);
    /* Nothing is left to run, whatever numsteps says. */
    script->config->exited = true;
    return script_stop(script, good);
}

static int ask_keyword(struct script *script, int count, const char **words)
{
    if (count != 2 || !config_knows(words[1]))
        return command_misused(script, count, words, "a keyword");
    bool answer = strcasecmp(words[0], "isset") == 0 ? config_has(script->config, words[1])
                                                     : config_is_on(script->config, words[1]);
    Tcl_SetObjResult(script->tcl, Tcl_NewIntObj(answer));
    return TCL_OK;
}

static int ask_job(struct script *script, int count, const char **words)
{
    (void)count;
    int replica_word = word_index("myReplica numReplicas", words[0]);
    Tcl_SetObjResult(script->tcl,
                     Tcl_NewIntObj(replica_word >= 0 ? replica_word : script->callbacks->ranks));
    return TCL_OK;
}

static int redirect(struct script *script, int count, const char **words)
{
    if (count != 2)
        return command_misused(script, count, words, "the name of a file");
    return command_request(script, &(struct request){REQUEST_STDOUT, .text = words[1]});
}

static int parameter(struct script *script, int count, const char **words)
{
    if (count < 2 || !config_knows(words[1]))
        return command_misused(script, count, words, "a keyword, and perhaps its value");
    return script_keyword(script, count - 1, words + 1);
}

static int refuse(struct script *script, int count, const char **words)
{
    (void)count;
    fail("wraith-md does not support NAMD's command `%s`.", words[0]);
    return script_problem(script);
}

const char command_names[] =
    "run minimize reinitvels rescalevels reinitatoms output startup print "
    "consForceConfig stdout exit abort set source expr puts exec foreach proc";

static const struct {
    const char *names;
    command_handler *handler;
} commands[] = {
    {"run minimize", run},
    {"reinitvels", draw_velocities},
    {"rescalevels", scale_velocities},
    {"reinitatoms", reload},
    {"output", output},
    {"startup", startup},
    {"print", print},
    {"stdout", redirect},
    {"param", parameter},
    {"cv", command_cv},
    {"consForceConfig", command_constant_forces},
    {"exit abort", leave},
    {"isset istrue", ask_keyword},
    {"numPes numNodes myReplica numReplicas", ask_job},
    {"callback checkpoint revert checkpointStore checkpointLoad checkpointSwap checkpointFree "
     "measure "
     "coorfile move moveallby reloadCharges reloadGridforceGrid updateGridScale dumpbench python "
     "numPhysicalNodes "
     "colvarbias colvarvalue colvarfreq replicaSend replicaRecv replicaSendrecv replicaBarrier "
     "replicaEval replicaYield replicaAtomSend replicaAtomRecv replicaAtomSendrecv replicaDcdFile",
     refuse},
};

enum { GROUP_COUNT = sizeof commands / sizeof *commands };

const char *command_group(int index)
{
    return index < GROUP_COUNT ? commands[index].names : NULL;
}

command_handler *command_find(const char *name)
{
    for (int i = 0; i < GROUP_COUNT; i++)
        if (word_index(commands[i].names, name) >= 0)
            return commands[i].handler;
    return NULL;
}
