#include "md/forces/added.h"

#include "md/base/memory.h"
#include "md/forces/biases.h"
#include "md/forces/extra_bonds.h"
#include "md/forces/master.h"
#include "md/tcl/tcl_bc.h"

#include <stdlib.h>

/* In the order of their turns. Other ranks wait for the master, so it is first. */
enum term {
    TERM_MASTER = 1,
    TERM_TCL_BC = 2,
    TERM_EXTRA_BONDS = 4,
    TERM_BIASES = 8,
    TERM_END = 16
};

void added_assign(struct engine *engine)
{
    extra_bonds_assign(engine);
    if (engine->biases)
        biases_assign(engine);
    if (engine->master)
        master_assign(engine);
}

unsigned added_start(struct engine *engine)
{
    if (engine->master)
        master_start(engine);
    if (engine->extra_bonds)
        extra_bonds_send(engine);
    if (engine->biases)
        biases_start(engine);
    return (engine->master ? TERM_MASTER : 0) | (engine->tcl_bc ? TERM_TCL_BC : 0) |
           (engine->extra_bonds ? TERM_EXTRA_BONDS : 0) | (engine->biases ? TERM_BIASES : 0);
}

/* Each rank runs the script over its own atoms. */
static void add_tcl_bc(struct engine *engine)
{
    const struct atom_state *atoms = &engine->atoms;
    struct tcl_bc_step step = {
        .number = engine->step,
        .unique = engine->rank == 0,
        .arguments = engine->run.tcl_bc_arguments,
        .cell = &engine->cell,
        .count = atoms->count,
        .atoms = atoms->numbers,
        .positions = atoms->positions,
        .images = engine->atom_data.images,
        .forces = allocate(atoms->count, sizeof *step.forces),
    };
    timer_begin(PHASE_SCRIPTS);
    if (!engine_has_fault(engine) && !tcl_bc_calculate(engine->tcl_bc, &step))
        engine_note_failure(engine);
    for (int patch = 0; patch < engine->plan.home_count; patch++) {
        const struct local_patch *home = &engine->plan.patches[patch];
        for (int i = home->first; i < home->first + home->count; i++)
            force_add(engine_force_of(engine, home, i), step.forces[i]);
    }
    timer_end();
    engine->workers->sums.boundary += step.energy;
    tensor_add_scaled(&engine->workers->sums.virial, 1, &step.virial);
    free(step.forces);
}

static bool finish_term(struct engine *engine, enum term term, bool wait, bool with_sums)
{
    switch (term) {
    case TERM_MASTER:
        return master_finish(engine, wait);
    case TERM_TCL_BC:
        add_tcl_bc(engine);
        return true;
    case TERM_EXTRA_BONDS:
        return extra_bonds_finish(engine, wait, with_sums);
    default:
        return biases_finish(engine, wait);
    }
}

bool added_finish(struct engine *engine, unsigned *owed, bool wait, bool with_sums)
{
    for (unsigned term = 1; term < TERM_END; term <<= 1)
        if (*owed & term && finish_term(engine, term, wait, with_sums)) {
            *owed &= ~term;
            return true;
        }
    return false;
}

void added_end(struct engine *engine, const struct weights *weights)
{
    if (engine->master)
        master_end(engine, weights);
}

bool added_depend_on_step(const struct engine *engine)
{
    const struct fixed_settings *fixed = &engine->fixed;
    const struct colvars *colvars = engine->biases ? engine->biases->colvars : NULL;
    return engine->master || engine->tcl_bc || (colvars && colvars_is_moving(colvars)) ||
           (fixed->steering.on && fixed->steering.speed != 0) ||
           (fixed->field && engine->run.field_frequency != 0) ||
           (engine->run.restraints && (fixed->anchors.moving || fixed->anchors.rotating));
}
