#include "md/tcl/interpreter.h"

#include "md/base/failure.h"
#include "md/tcl/geometry.h"
#include "md/tcl/vectors.h"

#include <stdio.h>
#include <string.h>

Tcl_Interp *interpreter_create(void)
{
    Tcl_FindExecutable(NULL);
    Tcl_SetSystemEncoding(NULL, "utf-8");
    Tcl_Interp *tcl = Tcl_CreateInterp();
    /* Without its library Tcl lacks only `clock`, `parray` and the like. */
    Tcl_Init(tcl);
    Tcl_Eval(tcl, "rename exit {}; fconfigure stdout -buffering none");
    tcl_add_commands(tcl, vector_commands, NULL);
    tcl_add_commands(tcl, geometry_commands, NULL);
    return tcl;
}

bool interpreter_fail(Tcl_Interp *tcl, const char *source)
{
    fail("%s: %s", source, Tcl_GetStringResult(tcl)); /* before reading a variable resets it */
    const char *trace = Tcl_GetVar(tcl, "errorInfo", TCL_GLOBAL_ONLY);
    const char *place = trace ? strstr(trace, "(procedure \"") : NULL;
    if (trace && !place)
        place = strstr(trace, "(file \"");
    return place ? fail("%s %.*s", failure, (int)strcspn(place, "\n"), place) : false;
}

bool interpreter_check_calcforces(Tcl_Interp *tcl, const char *source)
{
    Tcl_CmdInfo unused;
    return Tcl_GetCommandInfo(tcl, "calcforces", &unused) ||
           fail("%s must define the procedure `calcforces`.", source);
}

void interpreter_print_result(Tcl_Interp *tcl)
{
    if (*Tcl_GetStringResult(tcl))
        printf("TCL: %s\n", Tcl_GetStringResult(tcl));
}
