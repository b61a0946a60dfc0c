/* tclBC: a script that every rank runs in an interpreter of its own, over its own atoms. */
#ifndef MD_TCL_TCL_BC_H
#define MD_TCL_TCL_BC_H

#include "md/base/cell.h"
#include "md/system.h"

struct tcl_bc;

/* Runs the text of tclBCScript. Returns NULL on failure. */
struct tcl_bc *tcl_bc_create(const char *script, const struct system *system);

/* Accepts NULL. */
void tcl_bc_destroy(struct tcl_bc *boundary);

struct tcl_bc_step {
    int64_t number;
    bool unique; /* on one rank only */
    const char *arguments;
    const struct cell *cell;
    int count;
    const int32_t *atoms;
    const struct vector *positions;
    const struct image *images; /* how many cells each lies from its patch */

    /* The script adds to these. The virial takes each force where the script saw its atom. */
    struct vector *forces;
    double energy;
    struct tensor virial;
};

/* Calls `calcforces`. */
bool tcl_bc_calculate(struct tcl_bc *boundary, struct tcl_bc_step *step);

#endif
