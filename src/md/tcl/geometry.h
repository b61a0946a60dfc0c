/* NAMD's Tcl commands for points in space: internal coordinates, and 4 by 4 transformations. */
#ifndef MD_TCL_GEOMETRY_H
#define MD_TCL_GEOMETRY_H

#include "md/tcl/command.h"

extern const struct tcl_command geometry_commands[];

#endif
