#include "piston.h"

#include "measure.h"

#include "md/base/failure.h"
#include "md/base/random.h"
#include "md/base/units.h"

#include <inttypes.h>

#define BAR_ANGSTROMS_PER_DYN_PER_CM 100.0

/* The strain of one step at which the slack of the patches would be gone within a cycle. */
#define GREATEST_STRAIN 0.01

/* The axis whose strain rate this one shares, or -1 if it is held. */
static int leader(const struct run_settings *run, int axis)
{
    if (run->constant_area)
        return axis == 2 ? 2 : -1;
    if (!run->flexible_cell)
        return 0;
    return run->constant_ratio && axis == 1 ? 0 : axis;
}

/* For the strain e that a set of axes shares,
 *     W e'' = sum over them of (V (P - P0) + k T) - W e' / decay + noise,   W = N k T period^2,
 * where N counts the degrees of freedom that the piston moves. The k T makes the measure dV. */
bool piston_push(struct engine *engine, const struct tally *tally)
{
    const struct run_settings *run = &engine->run;
    double volume = cell_volume(&engine->cell);
    struct tensor pressure = measure_pressure(tally, volume, run->group_pressure);
    double thermal = BOLTZMANN * run->piston_temperature;
    int bodies = run->group_pressure ? engine->system->group_count : engine->system->atom_count;
    double mass = 3.0 * bodies * thermal * run->piston_period * run->piston_period;
    double interval = run->timestep * engine->fixed.full_elect_period;
    double kept = exp(-interval / run->piston_decay);
    struct random_stream stream = random_stream(engine->fixed.seed, RANDOM_PISTON, engine->step);
    struct vector noise =
        vector_scale(sqrt((1 - kept * kept) * thermal / mass), random_normal(&stream, 0));

    double drive[3] = {0, 0, 0}, rates[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++) {
        double target = run->piston_target;
        if (axis < 2 && run->flexible_cell)
            target -= BAR_ANGSTROMS_PER_DYN_PER_CM * run->surface_tension_target /
                      cell_width(&engine->cell, 2);
        if (leader(run, axis) >= 0)
            drive[leader(run, axis)] +=
                volume * (pressure.at[axis][axis] - target / PRESSURE_UNIT) + thermal;
    }
    for (int axis = 0; axis < 3; axis++) {
        int lead = leader(run, axis);
        if (lead < 0)
            continue;
        double half_kick = interval / 2 * drive[lead] / mass;
        rates[axis] = kept * (vector_at(engine->strain_rate, lead) + half_kick) +
                      vector_at(noise, lead) + half_kick;
        if (!(fabs(rates[axis]) * run->timestep < GREATEST_STRAIN))
            return fail("the cell is changing too fast at step %" PRId64 ", under a pressure of "
                        "%.4g bar. Minimize first, or use a longer langevinPistonPeriod.",
                        engine->step, PRESSURE_UNIT * tensor_trace(&pressure) / 3);
    }
    engine->strain_rate = (struct vector){rates[0], rates[1], rates[2]};
    return true;
}

struct vector piston_stretch(const struct engine *engine)
{
    double factors[3];
    for (int axis = 0; axis < 3; axis++) {
        int lead = leader(&engine->run, axis);
        factors[axis] =
            lead < 0 ? 1 : exp(engine->run.timestep * vector_at(engine->strain_rate, lead));
    }
    return (struct vector){factors[0], factors[1], factors[2]};
}
