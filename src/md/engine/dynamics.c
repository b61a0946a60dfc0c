/* The loop over time steps. Slow forces act as impulses at the multiples of their periods
 * (r-RESPA), counted from step 0 so that a restart at any step takes the same path. */
#include "integrate.h"
#include "layout.h"
#include "measure.h"
#include "migrate.h"
#include "piston.h"
#include "plan.h"
#include "report.h"

struct run {
    struct engine *engine;
    struct output *output;
    int64_t first_step, last_step;
    int migration_period;

    /* The sums that are on their way, and those that came last. */
    bool reducing, printing;
    int64_t reduced_step;
    double reduced_volume;
    struct tally tally;
};

/* What follows the forces of one step. */
struct sequel {
    bool first;     /* the velocities are at this step already */
    bool printed;   /* the log wants its energies */
    bool momenta;   /* and its momenta */
    bool written;   /* a file wants its atoms */
    bool pushing;   /* the piston wants its pressure */
    bool flowing;   /* each patch goes on into the next step without waiting for the others */
    bool migrating; /* before the next step's forces */
};

static void check_forces(struct engine *engine, const struct view *home)
{
    for (int i = home->first; i < home->first + home->count; i++) {
        struct vector force = engine->traits.whole_forces[i];
        if (!isfinite(vector_dot(force, force)))
            fault_note(&engine->fault,
                       (struct fault){FAULT_FORCE, engine->step, engine->motion.numbers[i], 0});
    }
}

static void follow_forces(struct engine *engine, struct view *home, struct worker *worker,
                          const void *context)
{
    const struct sequel *sequel = context;
    if (!sequel->first)
        integrate_finish(engine, home, sequel->printed || !sequel->flowing);
    if (!(sequel->first && engine->run.continues))
        integrate_reassign(engine, home, worker);
    if (sequel->printed || sequel->pushing) {
        check_forces(engine, home);
        measure_groups(engine, home, worker, engine->run.timestep);
    }
    if (sequel->printed || (sequel->pushing && !engine->run.group_pressure))
        measure_half_steps(engine, home, worker);
    if (sequel->momenta)
        measure_momenta(engine, home, worker);
    if (sequel->flowing)
        integrate_begin(engine, home, worker, NULL);
}

static struct sequel plan_sequel(const struct run *run)
{
    const struct engine *engine = run->engine;
    int64_t step = engine->step;
    unsigned wanted = run->output ? output_wants(run->output, step) : 0;
    bool last = step == run->last_step;
    struct sequel sequel = {
        .first = step == run->first_step,
        .printed = last || wanted & NEED_ENERGIES,
        .momenta = wanted & NEED_MOMENTA,
        .written = wanted & NEED_ATOMS,
        .pushing = engine->run.piston && step % engine->fixed.full_elect_period == 0,
        .migrating = (step + 1) % run->migration_period == 0 ||
                     engine->steps_in_place + 1 >= run->migration_period ||
                     engine->minimized_in_place,
    };
    sequel.flowing = !sequel.first && !last && !sequel.written && !engine->run.piston;
    return sequel;
}

static double impulse_weight(int64_t step, int period)
{
    return step % period == 0 ? period : 0;
}

static void evaluate(struct engine *engine, const struct sequel *sequel)
{
    bool measured = sequel->printed || sequel->pushing;
    struct weights weights = {
        .nonbonded = impulse_weight(engine->step, engine->fixed.nonbonded_period),
        .mesh = impulse_weight(engine->step, engine->fixed.full_elect_period),
        .whole = measured,
    };
    weights.has_mesh = engine->pme && (measured || weights.mesh > 0);
    if (measured)
        measure_clear(engine);
    forces_evaluate(engine, &(struct evaluation){
                                .nonbonded = measured || weights.nonbonded > 0,
                                .energies = sequel->printed,
                                .virial = measured && engine->layout.grid.periodic,
                                .weights = weights,
                                .then = follow_forces,
                                .context = sequel,
                                .republish = sequel->flowing && !sequel->migrating,
                            });
}

/* Ranks see a reduction end at different steps, so bad sums only keep their line from the log. */
static void collect_sums(struct run *run, bool wait)
{
    struct engine *engine = run->engine;
    if (!run->reducing || !reduction_finish(engine->reduction, wait, (double *)&run->tally))
        return;
    run->reducing = false;
    if (run->printing && run->output && measure_is_sound(engine, &run->tally)) {
        struct energies energies =
            measure_energies(engine, &run->tally, run->reduced_step, run->reduced_volume);
        timer_begin(PHASE_OUTPUT);
        output_energies(run->output, &energies);
        timer_end();
    }
}

static void start_sums(struct run *run, bool printing)
{
    struct engine *engine = run->engine;
    collect_sums(run, true);
    struct tally tally = measure_rank(engine);
    reduction_start(engine->reduction, (const double *)&tally);
    run->reducing = true;
    run->printing = printing;
    run->reduced_step = engine->step;
    run->reduced_volume = cell_volume(&engine->cell);
}

/* Leaves the positions of the next step published. */
static bool advance(struct run *run, const struct sequel *sequel)
{
    struct engine *engine = run->engine;
    if (sequel->pushing) {
        if (!measure_is_sound(engine, &run->tally) && !engine_check(engine))
            return false;
        if (!piston_begin(engine, &run->tally))
            return false;
    }
    struct vector stretch, *stretching = NULL;
    bool migrating = sequel->migrating;
    if (engine->run.piston) {
        stretch = piston_stretch(engine);
        stretching = &stretch;
        cell_stretch(&engine->cell, stretch);
        plan_follow_cell(engine);
        migrating |= layout_is_stale(engine); /* the patches have been squeezed too thin */
    }
    if (!sequel->flowing && !migrating) {
        forces_publish(engine, integrate_begin, stretching);
    } else if (!sequel->flowing) {
        timer_begin(PHASE_INTEGRATE);
        engine_for_each_home(engine, integrate_begin, stretching);
        timer_end();
    }
    engine->step++;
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
        struct sequel sequel = plan_sequel(run);
        bool last = engine->step == run->last_step;
        evaluate(engine, &sequel);
        if (sequel.printed || sequel.pushing)
            start_sums(run, sequel.printed);
        /* A bad start is told at once, and not as whatever it leads to. */
        bool checked = sequel.written || sequel.first || last;
        collect_sums(run, checked || sequel.pushing);
        if (checked && !engine_check(engine))
            return false;
        if (sequel.pushing && !sequel.first)
            piston_finish(engine, &run->tally);
        if (sequel.written && !engine_write_atoms(engine, run->output))
            return false;
        if (sequel.first)
            watch = report_start();
        else if (run->output)
            output_step_done(run->output, engine->step);
        if (last) {
            report_stop(engine, &watch, run->last_step - run->first_step);
            return true;
        }
        if (!advance(run, &sequel))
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
    engine_for_each_home(engine, integrate_hold_velocities, NULL);

    struct run run = {.engine = engine,
                      .output = output,
                      .first_step = first_step,
                      .last_step = first_step + steps,
                      .migration_period = migrate_period(engine)};
    bool ok = take_steps(&run);
    collect_sums(&run, true);
    return ok;
}
