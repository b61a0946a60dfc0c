/* What every Tcl interpreter of wraith-md has, and how its scripts end. */
#ifndef MD_TCL_INTERPRETER_H
#define MD_TCL_INTERPRETER_H

#include "md/tcl/command.h"

/* With NAMD's vector commands, and without Tcl's `exit`, which would end one rank alone. */
Tcl_Interp *interpreter_create(void);

/* Describes the error that a script has just raised, after `source`, and returns false. */
bool interpreter_fail(Tcl_Interp *tcl, const char *source);

/* Fails unless the script has defined the procedure `calcforces`. */
bool interpreter_check_calcforces(Tcl_Interp *tcl, const char *source);

/* As NAMD does, prints the result of a script unless it is empty. */
void interpreter_print_result(Tcl_Interp *tcl);

#endif
