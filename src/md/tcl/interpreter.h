/* What every Tcl interpreter of wraith-md has, and the plumbing of its commands. */
#ifndef MD_TCL_INTERPRETER_H
#define MD_TCL_INTERPRETER_H

#include "md/base/vector.h"

#include <stdbool.h>
#include <tcl.h>

/* With NAMD's vector commands, and without Tcl's `exit`, which would end one rank alone. */
Tcl_Interp *interpreter_create(void);

/* Describes the error that a script has just raised, after `source`, and returns false. */
bool interpreter_fail(Tcl_Interp *tcl, const char *source);

/* Fails unless the script has defined the procedure `calcforces`. */
bool interpreter_check_calcforces(Tcl_Interp *tcl, const char *source);

/* As NAMD does, prints the result of a script unless it is empty. */
void interpreter_print_result(Tcl_Interp *tcl);

/* `words` are those after the command's name, and a NULL. Returns a Tcl status. */
typedef int tcl_handler(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[]);

struct tcl_command {
    const char *name;
    tcl_handler *handler;
    int least, most; /* words */
    const char *usage;
};

/* Up to one without a name. The table must outlive the interpreter. */
void interpreter_add_commands(Tcl_Interp *tcl, const struct tcl_command commands[], void *context);

/* These set the result, and return TCL_OK or TCL_ERROR. */
int tcl_return(Tcl_Interp *tcl, Tcl_Obj *result);
__attribute__((format(printf, 2, 3))) int tcl_error(Tcl_Interp *tcl, const char *format, ...);

/* Sets an error unless the object is three finite numbers. */
bool tcl_get_vector(Tcl_Interp *tcl, Tcl_Obj *object, struct vector *vector);
Tcl_Obj *tcl_new_vector(struct vector vector);

#endif
