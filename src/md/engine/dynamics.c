/* The loop over time steps. Slow forces act as impulses at the multiples of their periods
 * (r-RESPA), counted from step 0 so that a restart at any step takes the same path. */
#include "md/domain/layout.h"
#include "md/domain/migrate.h"
#include "md/domain/plan.h"
#include "md/engine/report.h"
#include "md/engine/run.h"
#include "md/forces/master.h"
#include "md/integrate/integrate.h"
#include "md/integrate/measure.h"
#include "md/integrate/piston.h"
#include "md/integrate/rescale.h"

struct run {
    struct engine *engine;
    struct output *output;
    int64_t first_step, last_step;
    int migration_period;

    /* The sums that are on their way, and those that came last. */
    bool reducing, printing;
    int64_t reduced_step;
    double reduced_volume;
    struct step_sums sums;
};

/* What follows the forces of one step. */
struct step_flags {
    bool first;     /* the velocities are at this step already */
    bool printed;   /* the log wants its energies */
    bool momenta;   /* and its momenta */
    bool written;   /* a file wants its atoms */
    bool barostat;  /* the piston wants its pressure */
    bool rescaled;  /* its velocities will be changed by their sums */
    bool averaged;  /* rescaleFreq wants the sums of its window */
    bool pipelined; /* each patch goes on into the next step without waiting for the others */
    bool migrating; /* before the next step's forces */
};

static void check_forces(struct engine *engine, const struct local_patch *home)
{
    for (int i = home->first; i < home->first + home->count; i++) {
        struct vector force = engine->atom_data.whole_forces[i];
        if (!isfinite(vector_dot(force, force)))
            fault_note(&engine->fault,
                       (struct fault){FAULT_FORCE, engine->step, engine->atoms.numbers[i], 0});
    }
}

static void follow_forces(struct engine *engine, struct local_patch *home, struct worker *worker,
                          const void *context)
{
    const struct step_flags *flags = context;
    if (!flags->first)
        integrate_finish(engine, home,
                         flags->printed || !flags->pipelined || engine->window.counting);
    if (!(flags->first && engine->run.continues))
        integrate_reassign(engine, home, worker);
    rescale_follow_forces(engine, home, worker);
    if (flags->printed || flags->barostat) {
        check_forces(engine, home);
        measure_groups(engine, home, worker, engine->run.timestep);
    } else if (flags->rescaled) {
        worker->sums.twice_kinetic += measure_twice_kinetic(engine, home);
    }
    if (flags->printed || (flags->barostat && !engine->run.group_pressure))
        measure_half_steps(engine, home, worker);
    if (flags->momenta || (flags->rescaled && engine->run.zero_momentum))
        measure_momenta(engine, home, worker);
    if (flags->pipelined)
        integrate_begin(engine, home, worker, NULL);
}

static struct step_flags flags_for_step(const struct run *run)
{
    const struct engine *engine = run->engine;
    int64_t step = engine->step;
    unsigned wanted = run->output ? output_wants(run->output, step) : 0;
    bool last = step == run->last_step;
    struct step_flags flags = {
        .first = step == run->first_step,
        .printed = last || wanted & NEED_ENERGIES,
        .momenta = wanted & NEED_MOMENTA,
        .written = wanted & NEED_ATOMS,
        .barostat = engine->run.piston && step % engine->fixed.full_elect_period == 0,
        .rescaled = rescale_is_due(engine),
        .averaged = rescale_window_ends(engine),
        .migrating = (step + 1) % run->migration_period == 0 ||
                     engine->steps_in_place + 1 >= run->migration_period ||
                     engine->minimized_in_place,
    };
    flags.pipelined =
        !flags.first && !last && !flags.written && !flags.rescaled && !engine->run.piston;
    return flags;
}

static double impulse_weight(int64_t step, int period)
{
    return step % period == 0 ? period : 0;
}

static void evaluate(struct engine *engine, const struct step_flags *flags)
{
    bool measured = flags->printed || flags->barostat;
    bool whole = measured || master_wants_total_forces(engine->master);
    struct weights weights = {
        .nonbonded = impulse_weight(engine->step, engine->fixed.nonbonded_period),
        .mesh = impulse_weight(engine->step, engine->fixed.full_elect_period),
        .whole = whole,
    };
    weights.has_mesh = engine->pme && (whole || weights.mesh > 0);
    if (measured || flags->rescaled)
        measure_clear(engine);
    forces_evaluate(engine, &(struct evaluation){
                                .nonbonded = whole || weights.nonbonded > 0,
                                .energies = flags->printed,
                                .virial = measured && engine->layout.grid.periodic,
                                .weights = weights,
                                .then = follow_forces,
                                .context = flags,
                                .republish = flags->pipelined && !flags->migrating,
                            });
}

/* Ranks see a reduction end at different steps, so bad sums only keep their line from the log. */
static void collect_sums(struct run *run, bool wait)
{
    struct engine *engine = run->engine;
    if (!run->reducing || !reduction_finish(engine->reduction, wait, (double *)&run->sums))
        return;
    run->reducing = false;
    if (run->printing && run->output && measure_is_sound(engine, &run->sums)) {
        struct energies energies =
            measure_energies(engine, &run->sums, run->reduced_step, run->reduced_volume);
        timer_begin(PHASE_OUTPUT);
        output_energies(run->output, &energies);
        timer_end();
    }
}

static void start_sums(struct run *run, bool printing)
{
    struct engine *engine = run->engine;
    collect_sums(run, true);
    struct step_sums sums = measure_rank(engine);
    reduction_start(engine->reduction, (const double *)&sums);
    run->reducing = true;
    run->printing = printing;
    run->reduced_step = engine->step;
    run->reduced_volume = cell_volume(&engine->cell);
}

/* Leaves the positions of the next step published. */
static bool advance(struct run *run, const struct step_flags *flags)
{
    struct engine *engine = run->engine;
    if ((flags->barostat || flags->rescaled) && !measure_is_sound(engine, &run->sums) &&
        !engine_check(engine))
        return false;
    if (flags->barostat && !piston_begin(engine, &run->sums))
        return false;
    if (flags->rescaled)
        rescale_velocities(engine, &run->sums);
    struct vector stretch, *stretching = NULL;
    bool migrating = flags->migrating;
    if (engine->run.piston) {
        stretch = piston_stretch(engine);
        stretching = &stretch;
        cell_stretch(&engine->cell, stretch);
        plan_follow_cell(engine);
        migrating |= layout_is_stale(engine); /* the patches have been squeezed too thin */
    }
    if (!flags->pipelined && !migrating) {
        forces_publish(engine, integrate_begin, stretching);
    } else if (!flags->pipelined) {
        timer_begin(PHASE_INTEGRATE);
        engine_for_each_home(engine, integrate_begin, stretching);
        timer_end();
    }
    engine_next_step(engine);
    engine->steps_in_place++;
    if (!migrating)
        return true;
    if (!migrate(engine))
        return false;
    run->migration_period = migrate_period(engine);
    forces_publish(engine, NULL, NULL);
    return true;
}

static bool take_steps(struct run *run)
{
    struct engine *engine = run->engine;
    forces_publish(engine, NULL, NULL);
    for (struct stopwatch watch = {0};;) {
        struct step_flags flags = flags_for_step(run);
        bool last = engine->step == run->last_step;
        bool awaited = flags.barostat || flags.rescaled || flags.averaged;
        rescale_open_step(engine, flags.first);
        evaluate(engine, &flags);
        if (flags.first)
            engine_check_colvars(engine);
        if (flags.printed || awaited)
            start_sums(run, flags.printed);
        /* A bad start is told at once, and not as whatever it leads to. */
        bool checked = flags.written || flags.first || last;
        collect_sums(run, checked || awaited);
        if (flags.averaged)
            rescale_close_window(engine, &run->sums);
        if (checked && !engine_check(engine))
            return false;
        if (flags.barostat && !flags.first)
            piston_finish(engine, &run->sums);
        if ((flags.written && !engine_write_atoms(engine, run->output)) ||
            !engine_write_biases(engine, run->output, last))
            return false;
        if (flags.first)
            watch = report_start();
        else if (run->output)
            output_step_done(run->output, engine->step);
        if (last) {
            report_stop(engine, &watch, run->last_step - run->first_step);
            return true;
        }
        if (!advance(run, &flags))
            return false;
    }
}

bool engine_run(struct engine *engine, const struct run_settings *settings, int64_t first_step,
                int64_t steps, struct output *output)
{
    /* Noise is a function of the seed and the step, and steps that come again must get their own.
     */
    if (first_step < engine->end_of_dynamics)
        engine->fixed.seed += UINT64_C(0x9e3779b97f4a7c15);
    engine->end_of_dynamics = first_step + steps;
    if (!engine_prepare(engine, settings, first_step))
        return false;
    engine_for_each_home(engine, integrate_constrain_velocities, NULL);

    struct run run = {.engine = engine,
                      .output = output,
                      .first_step = first_step,
                      .last_step = first_step + steps,
                      .migration_period = migrate_period(engine)};
    bool ok = take_steps(&run);
    collect_sums(&run, true);
    if (!ok && engine->run.piston)
        piston_explain_failure(engine);
    return ok;
}
