/* Keywords and NAMD's commands all arrive through Tcl's `unknown`, which lets them have any letter
 * case, an equals sign, and a comment after their values. */
#include "md/config/script.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/config/commands.h"
#include "md/config/keywords.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file and line of the innermost command that has them. */
static const char find_place[] = "apply {{} {"
                                 "  for {set i [info frame]} {$i > 0} {incr i -1} {"
                                 "    set frame [info frame $i]\n"
                                 "    if {[dict exists $frame file]} {"
                                 "      return [dict get $frame file]:[dict get $frame line]"
                                 "    }"
                                 "  }"
                                 "}}";

/* Tcl's paths are absolute. */
static const char *shorten(const struct script *script, const char *path)
{
    size_t length = strlen(script->folder);
    return strncmp(path, script->folder, length) == 0 && path[length] == '/' ? path + length + 1
                                                                             : path;
}

static void update_place(struct script *script)
{
    Tcl_Eval(script->tcl, find_place);
    snprintf(script->place, sizeof script->place, "%s",
             shorten(script, Tcl_GetStringResult(script->tcl)));
    Tcl_ResetResult(script->tcl);
}

/* Without a value, a keyword gives its own. */
static int query(struct script *script, const char *name)
{
    const char *value = config_value(script->config, name);
    if (!value) {
        fail("%s needs a value.", name);
        return script_error(script);
    }
    Tcl_SetObjResult(script->tcl, Tcl_NewStringObj(value, -1));
    return TCL_OK;
}

static int set_keyword(struct script *script, int count, const char **words)
{
    if (count == 1)
        return query(script, words[0]);
    Tcl_DString value;
    join_words(&value, count - 1, words + 1);
    /* A comment may touch the value, unless that is a path, which can hold a '#'. */
    int index = keyword_find(words[0]);
    if (index < 0 || keywords[index].kind < VALUE_PATH)
        Tcl_DStringSetLength(&value, strcspn(Tcl_DStringValue(&value), "#"));
    bool good =
        config_set(script->config, words[0], Tcl_DStringValue(&value), FROM_SCRIPT, script->place);
    Tcl_DStringFree(&value);
    return good ? TCL_OK : script_error(script);
}

/* Drops a comment, and the equals sign of "name = value" or "name=value". `words` has room for one
 * more than `count`, and may point into `first`. */
static int tidy_words(char *first, int count, const char **words)
{
    char *equals = strchr(first, '=');
    if (equals) {
        *equals = '\0';
        memmove(words + 2, words + 1, (count++ - 1) * sizeof *words);
        words[1] = equals + 1;
    } else if (count > 1 && words[1][0] == '=') {
        words[1]++;
    }
    words[0] = first;
    int kept = 1;
    for (int i = 1; i < count && words[i][0] != '#'; i++)
        if (i > 1 || words[i][0] || count == 2)
            words[kept++] = words[i];
    return kept;
}

static bool load_from_library(Tcl_Interp *tcl, Tcl_Obj *name)
{
    Tcl_CmdInfo unused;
    if (!Tcl_GetCommandInfo(tcl, "::auto_load", &unused))
        return false;
    Tcl_Obj *words[] = {Tcl_NewStringObj("::auto_load", -1), name};
    return Tcl_EvalObjEx(tcl, Tcl_NewListObj(2, words), TCL_EVAL_GLOBAL) == TCL_OK &&
           strcmp(Tcl_GetStringResult(tcl), "1") == 0;
}

static int unknown(void *data, Tcl_Interp *tcl, int count, Tcl_Obj *const objects[])
{
    struct script *script = data;
    if (count < 2 || script->stopped)
        return TCL_ERROR;
    update_place(script);
    const char **words = allocate(count, sizeof(char *));
    for (int i = 1; i < count; i++)
        words[i - 1] = Tcl_GetString(objects[i]);
    char *name = copy_string(words[0]);
    int word_count = tidy_words(name, count - 1, words);

    int result;
    command_handler *handler = command_find(name);
    if (handler) {
        result = handler(script, word_count, words);
    } else if (config_knows(name)) {
        result = set_keyword(script, word_count, words);
    } else if (load_from_library(tcl, objects[1])) {
        result = Tcl_EvalObjv(tcl, count - 1, objects + 1, 0);
    } else {
        keyword_fail_unknown("", name, command_names);
        result = script_error(script);
    }
    free(name);
    free(words);
    return result;
}

/* Tcl's own errors give their place only in the stack trace, innermost first. */
static bool describe_error(const struct script *script, const char *path)
{
    fail("%s", Tcl_GetStringResult(script->tcl)); /* before reading a variable resets it */
    const char *code = Tcl_GetVar(script->tcl, "errorCode", TCL_GLOBAL_ONLY);
    if (code && strcmp(code, "WRAITH") == 0)
        return false;

    const char *trace = Tcl_GetVar(script->tcl, "errorInfo", TCL_GLOBAL_ONLY);
    const char *file = trace ? strstr(trace, "(file \"") : NULL;
    const char *line = file ? strstr(file, "\" line ") : NULL;
    if (!line)
        return fail("%s: %s", path, failure);
    file += strlen("(file \"");
    return fail("%.*s:%ld: %s", (int)(line - file), file,
                strtol(line + strlen("\" line "), NULL, 10), failure);
}

static bool check_text(const char *path)
{
    struct text text;
    if (!text_open(&text, path, TEXT_CONFIGURATION))
        return false;
    if (!gzdirect(text.file))
        text_fail(&text, "a configuration cannot be gzipped.");
    else if (starts_with(text.buffer, "PSF"))
        text_fail(&text, "this is a structure. wraith-md takes a NAMD configuration.");
    while (text_next(&text))
        continue;
    return text_close(&text);
}

bool script_run(const char *path, struct config *config, const struct script_callbacks *callbacks)
{
    if (!check_text(path))
        return false;
    Tcl_FindExecutable(NULL);
    Tcl_SetSystemEncoding(NULL, "utf-8");
    struct script script = {.tcl = Tcl_CreateInterp(), .config = config, .callbacks = callbacks};
    /* Without its library Tcl lacks only `clock`, `parray` and the like. */
    Tcl_Init(script.tcl);
    Tcl_Eval(script.tcl, "rename exit {}; fconfigure stdout -buffering none; pwd");
    script.folder = copy_string(Tcl_GetStringResult(script.tcl));
    Tcl_CreateObjCommand(script.tcl, "unknown", unknown, &script, NULL);

    int result = Tcl_EvalFile(script.tcl, path);
    bool good = script.stopped ? !script.failed : result == TCL_OK || describe_error(&script, path);
    Tcl_DeleteInterp(script.tcl);
    free(script.folder);
    return good;
}
