/* Tcl commands as C functions: their table, their results and their vectors. */
#ifndef MD_TCL_COMMAND_H
#define MD_TCL_COMMAND_H

#include "md/base/vector.h"

#include <stdbool.h>
#include <tcl.h>

/* `words` are those after the command's name, and a NULL. Returns a Tcl status. */
typedef int tcl_handler(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[]);

struct tcl_command {
    const char *name;
    tcl_handler *handler;
    int least, most; /* words */
    const char *usage;
};

/* Up to one without a name. The table must outlive the interpreter. */
void tcl_add_commands(Tcl_Interp *tcl, const struct tcl_command commands[], void *context);

/* These set the result, and return TCL_OK or TCL_ERROR. */
int tcl_return(Tcl_Interp *tcl, Tcl_Obj *result);
__attribute__((format(printf, 2, 3))) int tcl_error(Tcl_Interp *tcl, const char *format, ...);

/* Sets an error unless the object is three finite numbers. */
bool tcl_get_vector(Tcl_Interp *tcl, Tcl_Obj *object, struct vector *vector);
Tcl_Obj *tcl_new_vector(struct vector vector);

#endif
