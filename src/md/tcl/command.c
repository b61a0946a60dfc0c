#include "md/tcl/command.h"

#include "md/base/failure.h"
#include "md/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Most commands take fewer words than this, and then need no memory for them. */
enum { FEW_WORDS = 8 };

struct binding {
    const struct tcl_command *command;
    void *context;
};

static int dispatch(void *data, Tcl_Interp *tcl, int count, Tcl_Obj *const objects[])
{
    const struct binding *binding = data;
    const struct tcl_command *command = binding->command;
    if (count - 1 < command->least || count - 1 > command->most) {
        Tcl_WrongNumArgs(tcl, 1, objects, command->usage);
        return TCL_ERROR;
    }
    Tcl_Obj *few[FEW_WORDS] = {NULL};
    Tcl_Obj **words = count <= FEW_WORDS ? few : allocate(count, sizeof(Tcl_Obj *));
    memcpy(words, objects + 1, (count - 1) * sizeof(Tcl_Obj *));
    int status = command->handler(binding->context, tcl, words);
    if (words != few)
        free(words);
    return status;
}

void tcl_add_commands(Tcl_Interp *tcl, const struct tcl_command commands[], void *context)
{
    for (const struct tcl_command *command = commands; command->name; command++) {
        struct binding *binding = allocate(1, sizeof *binding);
        *binding = (struct binding){command, context};
        Tcl_CreateObjCommand(tcl, command->name, dispatch, binding, free);
    }
}

int tcl_return(Tcl_Interp *tcl, Tcl_Obj *result)
{
    Tcl_SetObjResult(tcl, result);
    return TCL_OK;
}

int tcl_error(Tcl_Interp *tcl, const char *format, ...)
{
    char message[sizeof failure];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Tcl_SetObjResult(tcl, Tcl_NewStringObj(message, -1));
    return TCL_ERROR;
}

bool tcl_get_vector(Tcl_Interp *tcl, Tcl_Obj *object, struct vector *vector)
{
    int count;
    Tcl_Obj **parts;
    double values[3] = {0};
    bool good = Tcl_ListObjGetElements(NULL, object, &count, &parts) == TCL_OK && count == 3;
    for (int i = 0; good && i < 3; i++)
        good = Tcl_GetDoubleFromObj(NULL, parts[i], &values[i]) == TCL_OK && isfinite(values[i]);
    *vector = vector_of(values);
    if (!good)
        tcl_error(tcl, "'%.80s' is not a vector of three finite numbers.", Tcl_GetString(object));
    return good;
}

Tcl_Obj *tcl_new_vector(struct vector vector)
{
    Tcl_Obj *parts[] = {Tcl_NewDoubleObj(vector.x), Tcl_NewDoubleObj(vector.y),
                        Tcl_NewDoubleObj(vector.z)};
    return Tcl_NewListObj(3, parts);
}
