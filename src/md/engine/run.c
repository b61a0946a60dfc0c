#include "md/engine/run.h"

#include "md/constraints/constraints.h"
#include "md/domain/migrate.h"
#include "md/engine/report.h"
#include "md/forces/biases.h"
#include "md/forces/master.h"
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

static struct colvars *colvars_of(const struct engine *engine)
{
    return engine->biases ? engine->biases->colvars : NULL;
}

void engine_next_step(struct engine *engine)
{
    engine->step++;
    if (colvars_of(engine))
        colvars_next_step(colvars_of(engine));
}

void engine_check_colvars(struct engine *engine)
{
    if (colvars_of(engine) && !colvars_check_restart(colvars_of(engine)))
        engine_note_failure(engine);
}

bool engine_write_biases(struct engine *engine, struct output *output, bool last)
{
    const struct biases *biases = engine->biases;
    if (!biases || !output)
        return true;
    const struct steering_settings *steering = &engine->fixed.steering;
    timer_begin(PHASE_OUTPUT);
    if (steering->on && engine->step % steering->output_period == 0)
        output_steering(output, engine->step, steering->output_period, biases->steered_centre,
                        biases->steering_force);
    if (biases->colvars && !engine_has_fault(engine) &&
        !output_colvars(output, engine->step, biases->colvars))
        engine_note_failure(engine);
    timer_end();
    return !last || engine_check(engine);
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
    if (colvars_of(engine))
        colvars_set_timestep(colvars_of(engine), settings->timestep);
    if (engine->master)
        master_share_request(engine);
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
