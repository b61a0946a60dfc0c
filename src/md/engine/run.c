#include "md/engine/run.h"

#include "md/constraints/constraints.h"
#include "md/domain/migrate.h"
#include "md/engine/report.h"
#include "md/integrate/measure.h"

bool engine_write_atoms(struct engine *engine, struct output *output)
{
    struct cell_settings cell;
    engine_cell(engine, &cell);
    timer_begin(PHASE_OUTPUT);
    bool ok =
        output_atoms(output, engine->step, &cell, &(struct atom_reader){engine_fetch, engine});
    timer_end();
    return ok;
}

static void constrain_positions(struct engine *engine, struct local_patch *home,
                                struct worker *worker, const void *context)
{
    (void)worker, (void)context;
    struct vector *positions = engine->atoms.positions + home->first;
    int atom = constraints_correct_positions(home->constraints, positions, positions, NULL, 1);
    if (atom != CONSTRAINTS_HELD)
        fault_note(&engine->fault, (struct fault){FAULT_CONSTRAINT, engine->step, atom, 0});
}

bool engine_prepare(struct engine *engine, const struct run_settings *settings, int64_t step)
{
    bool released = engine->run.fixed_atoms && !settings->fixed_atoms;
    bool omitted = engine_omits_fixed(engine);
    engine->run = *settings;
    engine->step = step;
    engine->degrees_of_freedom = measure_degrees_of_freedom(engine);
    engine->piston_bodies = measure_piston_bodies(engine);
    if (!engine->positions_loaded && omitted == engine_omits_fixed(engine))
        engine_for_each_home(engine, home_fill_data, NULL);
    else if (!migrate(engine))
        return false;
    if (engine->positions_loaded || released)
        engine_for_each_home(engine, constrain_positions, NULL);
    engine->positions_loaded = false;
    if (!engine->announced)
        report_layout(engine);
    engine->announced = true;
    return engine_check(engine);
}
