#include "md/tcl/tcl_bc.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/tcl/interpreter.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum wrap_mode { WRAP_PATCH, WRAP_INPUT, WRAP_CELL, WRAP_NEAREST };

struct tcl_bc {
    Tcl_Interp *tcl;
    const struct system *system;
    int wrap_mode;
    bool *dropped;            /* by an atom's number */
    struct tcl_bc_step *step; /* NULL outside calcforces */
    int index;                /* among its atoms */
};

/* The number of the atom that `nextatom` has reached, or -1 after setting an error. */
static int current_atom(const struct tcl_bc *boundary)
{
    const struct tcl_bc_step *step = boundary->step;
    if (step && boundary->index >= 0 && boundary->index < step->count)
        return step->atoms[boundary->index];
    tcl_error(boundary->tcl, "there is no current atom. Call nextatom first, within calcforces.");
    return -1;
}

static struct vector current_position(const struct tcl_bc *boundary)
{
    const struct cell *cell = boundary->step->cell;
    struct vector position = boundary->step->positions[boundary->index];
    if (boundary->wrap_mode == WRAP_INPUT || !cell->periodic[0])
        return position;
    if (boundary->wrap_mode != WRAP_PATCH)
        return vector_add(position,
                          cell_wrapping_shift(cell, position, boundary->wrap_mode == WRAP_NEAREST));
    struct image image = boundary->step->images[boundary->index];
    return vector_subtract(position,
                           cell_displacement(cell, (struct vector){image.x, image.y, image.z}));
}

static int next_atom(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)words;
    struct tcl_bc *boundary = context;
    const struct tcl_bc_step *step = boundary->step;
    if (!step)
        return tcl_error(tcl, "nextatom works only within calcforces.");
    while (boundary->index < step->count && ++boundary->index < step->count &&
           boundary->dropped[step->atoms[boundary->index]])
        continue;
    return tcl_return(tcl, Tcl_NewIntObj(boundary->index < step->count));
}

static int get_position(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)words;
    const struct tcl_bc *boundary = context;
    int atom = current_atom(boundary);
    return atom < 0 ? TCL_ERROR : tcl_return(tcl, tcl_new_vector(current_position(boundary)));
}

static int get_mass(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)words;
    const struct tcl_bc *boundary = context;
    int atom = current_atom(boundary);
    return atom < 0 ? TCL_ERROR : tcl_return(tcl, Tcl_NewDoubleObj(boundary->system->mass[atom]));
}

static int get_charge(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)words;
    const struct tcl_bc *boundary = context;
    int atom = current_atom(boundary);
    return atom < 0 ? TCL_ERROR : tcl_return(tcl, Tcl_NewDoubleObj(boundary->system->charge[atom]));
}

static int get_number(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)words;
    const struct tcl_bc *boundary = context;
    int atom = current_atom(boundary);
    return atom < 0 ? TCL_ERROR : tcl_return(tcl, Tcl_NewIntObj(atom + 1));
}

static int get_cell(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)words;
    const struct tcl_bc_step *step = ((struct tcl_bc *)context)->step;
    if (!step)
        return tcl_error(tcl, "getcell works only within calcforces.");
    Tcl_Obj *origin = tcl_new_vector(step->cell->origin), *list = Tcl_NewListObj(1, &origin);
    for (int axis = 0; axis < 3 && step->cell->periodic[axis]; axis++)
        Tcl_ListObjAppendElement(NULL, list, tcl_new_vector(step->cell->basis[axis]));
    return tcl_return(tcl, list);
}

static int add_force(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    const struct tcl_bc *boundary = context;
    struct tcl_bc_step *step = boundary->step;
    struct vector force;
    if (current_atom(boundary) < 0 || !tcl_get_vector(tcl, words[0], &force))
        return TCL_ERROR;
    step->forces[boundary->index] = vector_add(step->forces[boundary->index], force);
    tensor_add_outer(&step->virial, 1,
                     vector_subtract(current_position(boundary), step->cell->origin), force);
    return TCL_OK;
}

static int add_energy(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    struct tcl_bc_step *step = ((struct tcl_bc *)context)->step;
    double energy;
    if (!step)
        return tcl_error(tcl, "addenergy works only within calcforces.");
    if (Tcl_GetDoubleFromObj(tcl, words[0], &energy) != TCL_OK)
        return TCL_ERROR;
    step->energy += energy;
    return TCL_OK;
}

static int drop_atom(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)tcl, (void)words;
    const struct tcl_bc *boundary = context;
    int atom = current_atom(boundary);
    if (atom >= 0)
        boundary->dropped[atom] = true;
    return atom >= 0 ? TCL_OK : TCL_ERROR;
}

static int clear_drops(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)tcl, (void)words;
    const struct tcl_bc *boundary = context;
    memset(boundary->dropped, 0, boundary->system->atom_count * sizeof *boundary->dropped);
    return TCL_OK;
}

static int set_wrap_mode(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    static const char *const modes[] = {"patch", "input", "cell", "nearest", NULL};
    return Tcl_GetIndexFromObj(tcl, words[0], modes, "wrapmode", TCL_EXACT,
                               &((struct tcl_bc *)context)->wrap_mode);
}

static int print(void *context, Tcl_Interp *tcl, Tcl_Obj *const words[])
{
    (void)context, (void)tcl;
    fputs("TCL:", stdout);
    for (; *words; words++)
        printf(" %s", Tcl_GetString(*words));
    putchar('\n');
    return TCL_OK;
}

struct tcl_bc *tcl_bc_create(const char *script, const struct system *system)
{
    static const struct tcl_command commands[] = {
        {"nextatom", next_atom, 0, 0, NULL},
        {"getcoord", get_position, 0, 0, NULL},
        {"getmass", get_mass, 0, 0, NULL},
        {"getcharge", get_charge, 0, 0, NULL},
        {"getid", get_number, 0, 0, NULL},
        {"getcell", get_cell, 0, 0, NULL},
        {"addforce", add_force, 1, 1, "force"},
        {"addenergy", add_energy, 1, 1, "energy"},
        {"dropatom", drop_atom, 0, 0, NULL},
        {"cleardrops", clear_drops, 0, 0, NULL},
        {"wrapmode", set_wrap_mode, 1, 1, "patch|input|cell|nearest"},
        {"print", print, 0, INT_MAX, NULL},
        {0},
    };
    struct tcl_bc *boundary = allocate(1, sizeof *boundary);
    boundary->tcl = interpreter_create();
    boundary->system = system;
    boundary->dropped = allocate(system->atom_count, sizeof *boundary->dropped);
    tcl_add_commands(boundary->tcl, commands, boundary);
    if ((Tcl_Eval(boundary->tcl, script) == TCL_OK ||
         interpreter_fail(boundary->tcl, "tclBCScript")) &&
        interpreter_check_calcforces(boundary->tcl, "tclBCScript"))
        return boundary;
    tcl_bc_destroy(boundary);
    return NULL;
}

void tcl_bc_destroy(struct tcl_bc *boundary)
{
    if (!boundary)
        return;
    Tcl_DeleteInterp(boundary->tcl);
    free(boundary->dropped);
    free(boundary);
}

bool tcl_bc_calculate(struct tcl_bc *boundary, struct tcl_bc_step *step)
{
    boundary->step = step;
    boundary->index = -1;
    char call[512];
    snprintf(call, sizeof call, "calcforces %lld %d %s", (long long)step->number, step->unique,
             step->arguments);
    bool good = Tcl_Eval(boundary->tcl, call) == TCL_OK;
    boundary->step = NULL;
    if (good)
        return true;
    interpreter_fail(boundary->tcl, "tclBC");
    return fail("at step %lld, %s", (long long)step->number, failure);
}
