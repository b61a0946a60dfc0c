#include "md/integrate/piston.h"

#include "md/base/failure.h"
#include "md/base/random.h"
#include "md/base/units.h"
#include "md/integrate/measure.h"

#include <inttypes.h>

#define BAR_ANGSTROMS_PER_DYN_PER_CM 100.0

/* A strain in one step that only a run which has blown up comes to. */
#define GREATEST_STRAIN 0.1

/* A liquid makes the piston swing faster than its steps can follow once langevinPistonPeriod, at
 * USUAL_TEMPERATURE, is under about 12 of them. It is suspect below the first of these, and safe at
 * the second. */
#define USUAL_TEMPERATURE 300.0
#define LIGHT_PERIOD 25.0
#define SAFE_PERIOD 50.0

/* In one of the piston's steps. A sound run has a tenth of it. */
#define WILD_STRAIN 0.01

/* The axis whose strain rate this one shares, or -1 if it is held. */
static int leader(const struct run_settings *run, int axis)
{
    if (run->hold_axes && run->held_axes[axis])
        return -1;
    if (run->constant_area)
        return axis == 2 ? 2 : -1;
    if (!run->flexible_cell)
        return 0;
    return run->constant_ratio && axis == 1 ? 0 : axis;
}

static int axes_led_by(const struct run_settings *run, int lead)
{
    return (leader(run, 0) == lead) + (leader(run, 1) == lead) + (leader(run, 2) == lead);
}

/* Gives each axis the mean over those that share its strain, or 0 if it is held. */
static struct vector share(const struct run_settings *run, struct vector values)
{
    double means[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        int lead = leader(run, axis);
        for (int other = 0; lead >= 0 && other < 3; other++)
            if (leader(run, other) == lead)
                means[axis] += vector_at(values, other) / axes_led_by(run, lead);
    }
    return vector_of(means);
}

/* For the strain e that n axes share,
 *     n W e'' = sum over them of V (P - P0) - n W e' / decay + noise,   W = N k T period^2,
 * where N counts the bodies that the piston moves. */
static double mass_per_axis(const struct engine *engine)
{
    const struct run_settings *run = &engine->run;
    return fmax(1, (double)engine->piston_bodies) * BOLTZMANN * run->piston_temperature *
           run->piston_period * run->piston_period;
}

static double half_interval(const struct engine *engine)
{
    return engine->run.timestep * engine->fixed.full_elect_period / 2;
}

static void half_kick(struct engine *engine, const struct step_sums *sums)
{
    const struct run_settings *run = &engine->run;
    double volume = cell_volume(&engine->cell), excess[3];
    struct tensor pressure = measure_pressure(sums, volume, run->group_pressure);
    double tension =
        BAR_ANGSTROMS_PER_DYN_PER_CM * run->surface_tension_target / cell_width(&engine->cell, 2);
    for (int axis = 0; axis < 3; axis++)
        excess[axis] = pressure.at[axis][axis] -
                       (run->piston_target - (axis < 2 ? tension : 0)) / PRESSURE_UNIT;
    double factor = half_interval(engine) * volume / mass_per_axis(engine);
    engine->strain_rate =
        share(run, vector_add_scaled(engine->strain_rate, factor, vector_of(excess)));
}

/* The mean of n axes' noise has the variance that a mass of n W calls for. But NAMD gives x and y
 * at a constant ratio all the noise of one axis. */
static void half_friction(struct engine *engine, uint32_t which_half)
{
    const struct run_settings *run = &engine->run;
    double kept = exp(-half_interval(engine) / run->piston_decay);
    double variance =
        (1 - kept * kept) * BOLTZMANN * run->piston_temperature / mass_per_axis(engine);
    struct random_stream stream = random_stream(engine->fixed.seed, RANDOM_PISTON, engine->step);
    struct vector noise = random_normal(&stream, which_half);
    if (axes_led_by(run, 0) == 2)
        noise.y = noise.x;
    engine->strain_rate = share(
        run, vector_add_scaled(vector_scale(kept, engine->strain_rate), sqrt(variance), noise));
}

void piston_finish(struct engine *engine, const struct step_sums *sums)
{
    half_kick(engine, sums);
    half_friction(engine, 0);
}

bool piston_begin(struct engine *engine, const struct step_sums *sums)
{
    half_friction(engine, 1);
    half_kick(engine, sums);
    for (int axis = 0; axis < 3; axis++) {
        if (fabs(vector_at(engine->strain_rate, axis)) * engine->run.timestep < GREATEST_STRAIN)
            continue;
        struct tensor pressure =
            measure_pressure(sums, cell_volume(&engine->cell), engine->run.group_pressure);
        return fail("the cell is changing too fast at step %" PRId64 ", under a pressure of "
                    "%.4g bar. %s or a longer langevinPistonPeriod.",
                    engine->step, PRESSURE_UNIT * tensor_trace(&pressure) / 3,
                    engine->has_minimized ? "Use a shorter timestep"
                                          : "Minimize first, or use a shorter timestep");
    }
    return true;
}

void piston_explain_failure(const struct engine *engine)
{
    const struct run_settings *run = &engine->run;
    double interval = 2 * half_interval(engine), strain = 0;
    double period_unit = interval * sqrt(USUAL_TEMPERATURE / run->piston_temperature);
    for (int axis = 0; axis < 3; axis++)
        strain = fmax(strain, interval * fabs(vector_at(engine->strain_rate, axis)));
    if (strain < WILD_STRAIN || run->piston_period >= LIGHT_PERIOD * period_unit)
        return;
    fail("the cell is changing too fast at step %" PRId64 ", because the piston is too light for "
         "its steps of %g fs. As in NAMD, its mass goes with langevinPistonTemp and the square of "
         "langevinPistonPeriod. At %g K, raise the period from %g to %.0f%s.",
         engine->step, interval, run->piston_temperature, run->piston_period,
         10 * ceil(SAFE_PERIOD * period_unit / 10),
         engine->has_minimized ? "" : ", and minimize first");
}

struct vector piston_stretch(const struct engine *engine)
{
    struct vector strain =
        vector_scale(engine->run.timestep, share(&engine->run, engine->strain_rate));
    return (struct vector){exp(strain.x), exp(strain.y), exp(strain.z)};
}
