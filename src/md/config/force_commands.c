/* The commands that change the added forces between runs: cv and consForceConfig. */
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/config/commands.h"
#include "md/config/keywords.h"
#include "md/tcl/command.h"

#include <stdlib.h>
#include <string.h>

/* `cv verb`, `cv verb TEXT` or `cv verb NAME last`. */
static const struct form {
    const char *verb;
    int count;
    enum request_kind kind;
    const char *last;
} forms[] = {
    {"config", 3, .kind = REQUEST_CV_CONFIG},
    {"configfile", 3, .kind = REQUEST_CV_CONFIG_FILE},
    {"load", 3, .kind = REQUEST_CV_LOAD},
    {"save", 3, .kind = REQUEST_CV_SAVE},
    {"reset", 2, .kind = REQUEST_CV_RESET},
    {"update", 2, .kind = REQUEST_CV_UPDATE},
    {"getstepabsolute", 2, .kind = REQUEST_CV_STEP},
    {"bias", 4, REQUEST_CV_DELETE_BIAS, "delete"},
    {"colvar", 4, REQUEST_CV_VALUE, "value"},
};

static const struct form *find_form(int count, const char **words)
{
    for (const struct form *form = forms; form < forms + sizeof forms / sizeof *forms; form++)
        if (count == form->count && strcasecmp(words[1], form->verb) == 0 &&
            (!form->last || strcasecmp(words[3], form->last) == 0))
            return form;
    return NULL;
}

static int needs_feature(struct script *script, const char *command, const char *feature)
{
    fail("`%s` needs `%s on`, before the first run.", command, feature);
    return script_problem(script);
}

int command_cv(struct script *script, int count, const char **words)
{
    const struct form *form = find_form(count, words);
    if (!form)
        return command_misused(script, count, words,
                               "config TEXT, configfile FILE, load NAME, save NAME, reset, update, "
                               "getstepabsolute, bias NAME delete or colvar NAME value");
    if (!script->config->colvars)
        return needs_feature(script, "cv", "colvars");
    struct request request = {form->kind, .text = count > 2 ? words[2] : NULL};
    int status = command_request(script, &request);
    if (status == TCL_OK && form->kind == REQUEST_CV_VALUE)
        Tcl_SetObjResult(script->tcl, Tcl_NewDoubleObj(request.answer));
    if (status == TCL_OK && form->kind == REQUEST_CV_STEP)
        Tcl_SetObjResult(script->tcl, Tcl_NewWideIntObj((Tcl_WideInt)request.answer));
    return status;
}

static bool parse_forces(Tcl_Interp *tcl, int count, const char **atom_words,
                         const char **force_words, long atoms[], struct vector forces[])
{
    bool good = true;
    for (int i = 0; good && i < count; i++) {
        Tcl_Obj *force = Tcl_NewStringObj(force_words[i], -1);
        Tcl_IncrRefCount(force);
        good = parse_integer(atom_words[i], &atoms[i]) && tcl_get_vector(tcl, force, &forces[i]);
        Tcl_DecrRefCount(force);
    }
    return good;
}

int command_constant_forces(struct script *script, int count, const char **words)
{
    if (!script->config->constant_force)
        return needs_feature(script, "consForceConfig", "constantForce");
    int counts[2] = {0};
    const char **lists[2] = {NULL};
    /* The first list is dropped with a keyword's `=` if it is empty. */
    bool good = count == 3 || (count == 2 && !words[1][0]);
    for (int i = 0; good && i < count - 1; i++)
        good = Tcl_SplitList(NULL, words[1 + i], &counts[i], &lists[i]) == TCL_OK;
    long *atoms = allocate(counts[0], sizeof *atoms);
    struct vector *forces = allocate(counts[0], sizeof *forces);
    good = good && counts[0] == counts[1] &&
           parse_forces(script->tcl, counts[0], lists[0], lists[1], atoms, forces);
    struct request request = {REQUEST_CONSTANT_FORCES, .count = counts[0], .atoms = atoms,
                              .forces = forces};
    int status = good ? command_request(script, &request)
                      : command_misused(script, count, words,
                                        "a list of atoms and a list of as many forces");
    free(forces);
    free(atoms);
    for (int i = 0; i < 2; i++)
        if (lists[i])
            Tcl_Free((char *)lists[i]);
    return status;
}
