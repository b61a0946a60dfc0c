/* tclForces: a script in the configuration's interpreter, whose `calcforces` sees the atoms that it
 * has asked for and may push any. Scripts count atoms from 1, and this interface from 0. */
#ifndef MD_TCL_TCL_FORCES_H
#define MD_TCL_TCL_FORCES_H

#include "md/base/vector.h"
#include "md/system.h"

struct Tcl_Interp;
struct tcl_forces;

struct atom_vector {
    int64_t atom;
    struct vector value;
};

/* Adds the commands to the interpreter, which must not run them once this is destroyed. */
struct tcl_forces *tcl_forces_create(struct Tcl_Interp *tcl, const struct system *system);

/* Accepts NULL. */
void tcl_forces_destroy(struct tcl_forces *forces);

/* Runs a value of tclForcesScript. As in NAMD, one of a single line is the name of a file. */
bool tcl_forces_load(struct tcl_forces *forces, const char *script);

/* The atoms, alone or in groups, that the next calculation needs. Each is listed once. */
struct tcl_request {
    int count;
    const int32_t *atoms; /* until the next call */
    bool changed;         /* since the last call */
    bool wants_totals;
};

struct tcl_request tcl_forces_request(struct tcl_forces *forces);

/* For the next calculation: positions, and the total forces of the evaluation before it. */
void tcl_forces_take_positions(struct tcl_forces *forces, int count,
                               const struct atom_vector positions[]);
void tcl_forces_take_totals(struct tcl_forces *forces, int count,
                            const struct atom_vector totals[]);

struct tcl_result {
    double energy;
    int count;
    const struct atom_vector *forces; /* each atom once; until the next calculation */
};

/* Calls `calcforces`. After a failure the result is untouched. */
bool tcl_forces_calculate(struct tcl_forces *forces, int64_t step, struct tcl_result *result);

#endif
