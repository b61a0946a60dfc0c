/* NAMD's Tcl commands for vectors of any length: vecadd and its kin. */
#ifndef MD_TCL_VECTORS_H
#define MD_TCL_VECTORS_H

#include "md/tcl/command.h"

extern const struct tcl_command vector_commands[];

#endif
