/* Keywords arrive through Tcl's `unknown`, which lets them have any letter case, an equals sign,
 * and a comment after their values. NAMD's commands may too, but are also real ones for `rename`.
 */
#include "md/config/script.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/config/commands.h"
#include "md/config/keywords.h"
#include "md/tcl/interpreter.h"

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
    const char *place = Tcl_GetStringResult(script->tcl);
    const char *otherwise = script->resumed_place ? script->resumed_place : "the command line";
    snprintf(script->place, sizeof script->place, "%s",
             *place ? shorten(script, place) : otherwise);
    Tcl_ResetResult(script->tcl);
}

/* Without a value, a keyword gives its own. */
static int query(struct script *script, const char *name)
{
    const char *value = config_value(script->config, name);
    if (!value) {
        fail("%s needs a value.", name);
        return script_problem(script);
    }
    Tcl_SetObjResult(script->tcl, Tcl_NewStringObj(value, -1));
    return TCL_OK;
}

int script_keyword(struct script *script, int count, const char **words)
{
    if (count == 1)
        return query(script, words[0]);
    Tcl_DString value;
    join_words(&value, count - 1, words + 1);
    /* A comment may touch the value, unless that is a script or a path, which can hold a '#'. */
    int index = keyword_find(words[0]);
    if (index < 0 || keywords[index].kind < VALUE_SCRIPT)
        Tcl_DStringSetLength(&value, strcspn(Tcl_DStringValue(&value), "#"));
    bool good =
        config_set(script->config, words[0], Tcl_DStringValue(&value), FROM_SCRIPT, script->place);
    Tcl_DStringFree(&value);
    return good ? TCL_OK : script_problem(script);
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
    for (int i = 1; i < count && (words[i][0] != '#' || strchr(words[i], '\n')); i++)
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

/* `command` is the name that counts, whatever objects[0] says. */
static int perform(struct script *script, const char *command, int count, Tcl_Obj *const objects[])
{
    if (script->stopped)
        return TCL_ERROR;
    update_place(script);
    const char **words = allocate(count + 1, sizeof(char *));
    for (int i = 1; i < count; i++)
        words[i] = Tcl_GetString(objects[i]);
    char *name = copy_string(command);
    int word_count = tidy_words(name, count, words);

    int result;
    command_handler *handler = command_find(name);
    if (handler) {
        result = handler(script, word_count, words);
    } else if (config_knows(name)) {
        result = script_keyword(script, word_count, words);
    } else if (load_from_library(script->tcl, objects[0])) {
        result = Tcl_EvalObjv(script->tcl, count, objects, 0);
    } else {
        keyword_fail_unknown("", name, command_names);
        result = script_problem(script);
    }
    free(name);
    free(words);
    return result;
}

static int unknown(void *data, Tcl_Interp *tcl, int count, Tcl_Obj *const objects[])
{
    (void)tcl;
    return count < 2 ? TCL_ERROR : perform(data, Tcl_GetString(objects[1]), count - 1, objects + 1);
}

struct binding {
    struct script *script;
    char name[32];
};

static int known(void *data, Tcl_Interp *tcl, int count, Tcl_Obj *const objects[])
{
    (void)tcl;
    const struct binding *binding = data;
    return perform(binding->script, binding->name, count, objects);
}

/* Stands in for `catch` and `try`, which have been renamed. */
static int catching(void *data, Tcl_Interp *tcl, int count, Tcl_Obj *const objects[])
{
    const struct binding *binding = data;
    Tcl_Obj *command = Tcl_NewListObj(count, objects),
            *original = Tcl_ObjPrintf("::tcl::uncounted_%s", binding->name);
    Tcl_ListObjReplace(NULL, command, 0, 1, 1, &original);
    binding->script->catches++;
    int result = Tcl_EvalObjEx(tcl, command, 0);
    binding->script->catches--;
    return result;
}

static void bind_commands(struct script *script, const char *names, Tcl_ObjCmdProc *procedure)
{
    for (int length; *names; names += length + (names[length] == ' ')) {
        struct binding *binding = allocate(1, sizeof *binding);
        binding->script = script;
        length = strcspn(names, " ");
        snprintf(binding->name, sizeof binding->name, "%.*s", length, names);
        Tcl_CreateObjCommand(script->tcl, binding->name, procedure, binding, free);
    }
}

static bool error_code_is(const struct script *script, const char *wanted)
{
    const char *code = Tcl_GetVar(script->tcl, "errorCode", TCL_GLOBAL_ONLY);
    return code && strcmp(code, wanted) == 0;
}

/* Tcl's own errors give their place only in the stack trace, innermost first. */
static bool describe_error(const struct script *script, const char *path)
{
    fail("%s", Tcl_GetStringResult(script->tcl)); /* before reading a variable resets it */
    if (error_code_is(script, "WRAITH"))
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

static bool read_text(const char *path, Tcl_DString *commands)
{
    struct text text;
    if (!text_open(&text, path, TEXT_CONFIGURATION))
        return false;
    if (!gzdirect(text.file))
        text_fail(&text, "a configuration cannot be gzipped.");
    else if (starts_with(text.buffer, "PSF"))
        text_fail(&text, "this is a structure. wraith-md takes a NAMD configuration.");
    while (text_next(&text)) {
        Tcl_DStringAppend(commands, text.line, -1);
        Tcl_DStringAppend(commands, "\n", 1);
    }
    return text_close(&text);
}

struct script *script_create(struct config *config, const struct script_callbacks *callbacks,
                             const char *name, int count, char *const arguments[])
{
    struct script *script = allocate(1, sizeof *script);
    Tcl_Interp *tcl = interpreter_create();
    Tcl_Eval(tcl, "pwd");
    *script =
        (struct script){tcl, config, callbacks, .folder = copy_string(Tcl_GetStringResult(tcl))};
    Tcl_CreateObjCommand(tcl, "unknown", unknown, script, NULL);
    for (int group = 0; command_group(group); group++)
        bind_commands(script, command_group(group), known);
    if (config->checking) {
        Tcl_Eval(tcl, "rename catch ::tcl::uncounted_catch; rename try ::tcl::uncounted_try");
        bind_commands(script, "catch try", catching);
    }

    Tcl_Obj *list = Tcl_NewListObj(0, NULL);
    for (int i = 0; i < count; i++)
        Tcl_ListObjAppendElement(NULL, list, Tcl_NewStringObj(arguments[i], -1));
    Tcl_SetVar(tcl, "argv0", name, TCL_GLOBAL_ONLY);
    Tcl_SetVar2Ex(tcl, "argc", NULL, Tcl_NewIntObj(count), TCL_GLOBAL_ONLY);
    Tcl_SetVar2Ex(tcl, "argv", NULL, list, TCL_GLOBAL_ONLY);
    return script;
}

void script_destroy(struct script *script)
{
    Tcl_DeleteInterp(script->tcl);
    free(script->folder);
    free(script);
}

static bool conclude(const struct script *script, int result, const char *source)
{
    return script->stopped ? !script->failed : result == TCL_OK || describe_error(script, source);
}

/* What follows an error was never meant to run without what came before, so it must change no file.
 */
static const char guard_files[] =
    "if {[info commands ::tcl::unguarded_open] eq {}} {"
    "  foreach ::tcl::guarded {::exec ::tcl::file::delete ::tcl::file::rename ::tcl::file::copy"
    "      ::tcl::file::mkdir ::tcl::file::link} {"
    "    proc $::tcl::guarded args { throw GUARDED {this is not run after an error} }"
    "  }\n"
    "  rename open ::tcl::unguarded_open\n"
    "  proc open {name {access r} args} {"
    "    if {$access ni {r rb RDONLY} || [string match |* $name]} exec\n"
    "    ::tcl::unguarded_open $name $access"
    "  }"
    "}";

/* Notes the error that has been described. Returns false where the script has raised it with
 * `error`, and so asks to end, or where guard_files has, which is no problem of the script's. */
static bool pass_error(struct script *script)
{
    if (error_code_is(script, "GUARDED")) {
        say_warning("%s. It could change a file, so --check stops here.", failure);
        return fail("%s", script->config->problems[0]);
    }
    config_note(script->config, false);
    return !error_code_is(script, "NONE") && Tcl_Eval(script->tcl, guard_files) == TCL_OK;
}

/* Returns Tcl's status, which only `catch` gives as it is at the outermost level. */
static int run_caught(Tcl_Interp *tcl, const Tcl_Parse *parse)
{
    static const char message[] = "::tcl::caught";
    Tcl_Obj *words[] = {Tcl_NewStringObj("::tcl::uncounted_catch", -1),
                        Tcl_NewStringObj(parse->commandStart, parse->commandSize),
                        Tcl_NewStringObj(message, -1)};
    int status = TCL_ERROR;
    if (Tcl_EvalObjEx(tcl, Tcl_NewListObj(3, words), TCL_EVAL_GLOBAL) != TCL_OK)
        return status;
    Tcl_GetIntFromObj(NULL, Tcl_GetObjResult(tcl), &status);
    Tcl_ResetResult(tcl); /* which sets errorInfo and errorCode */
    Tcl_SetObjResult(tcl, Tcl_GetVar2Ex(tcl, message, NULL, TCL_GLOBAL_ONLY));
    return status;
}

/* For --check: runs the commands that start after `failed_line`, each on its own. Returns whether
 * the file has come to its end, or to `return`. */
static bool resume(struct script *script, const char *path, const char *at, int failed_line)
{
    char place[sizeof script->place];
    const char *end = at + strlen(at);
    int status = TCL_OK;
    bool going = true;
    script->resumed_place = place;
    for (int line = 1; going && *at && status != TCL_RETURN;) {
        Tcl_Parse parse;
        bool parsed = Tcl_ParseCommand(script->tcl, at, (int)(end - at), false, &parse) == TCL_OK;
        for (; at < parse.commandStart; at++)
            line += *at == '\n';
        snprintf(place, sizeof place, "%s:%d", path, line);
        if (!parsed) {
            going = line > failed_line && fail("%s: %s", place, Tcl_GetStringResult(script->tcl));
            break;
        }
        status = line > failed_line ? run_caught(script->tcl, &parse) : TCL_OK;
        if (status == TCL_ERROR && !script->stopped)
            describe_error(script, place);
        if (status == TCL_ERROR)
            going = !script->stopped && pass_error(script);
        for (; at < parse.commandStart + parse.commandSize; at++)
            line += *at == '\n';
        Tcl_FreeParse(&parse);
    }
    script->resumed_place = NULL;
    return script->stopped ? !script->failed : going;
}

bool script_run_file(struct script *script, const char *path)
{
    if (script->stopped)
        return !script->failed;
    Tcl_Eval(script->tcl, "pwd");
    free(script->folder);
    script->folder = copy_string(Tcl_GetStringResult(script->tcl));
    Tcl_DString commands;
    Tcl_DStringInit(&commands);
    bool good = read_text(path, &commands);
    if (good) {
        int result = Tcl_EvalFile(script->tcl, path), line = Tcl_GetErrorLine(script->tcl);
        good = conclude(script, result, path) ||
               (script->config->checking && !script->stopped && pass_error(script) &&
                resume(script, path, Tcl_DStringValue(&commands), line));
    }
    Tcl_DStringFree(&commands);
    return good;
}

bool script_run_command(struct script *script, const char *command)
{
    return script->stopped ? !script->failed
                           : conclude(script, Tcl_Eval(script->tcl, command), "the command line");
}

Tcl_Interp *script_interpreter(const struct script *script)
{
    return script->tcl;
}

void script_set_acting(struct script *script, bool acting)
{
    script->acting = acting;
}
