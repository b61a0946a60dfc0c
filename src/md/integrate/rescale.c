#include "md/integrate/rescale.h"

#include "md/base/random.h"
#include "md/base/units.h"
#include "md/integrate/integrate.h"
#include "md/integrate/measure.h"

/* In K. Below this the velocities are rounding errors, which must not be scaled up. */
#define COLDEST 1e-10

struct rescaling {
    struct vector drift; /* is taken from every velocity first */
    double factor;
    bool coupled;
    double coupled_gain; /* tCoupleTemp / T - 1 */
};

static bool falls_due(const struct engine *engine, bool on, int period)
{
    return on && period > 0 && engine->step % period == 0;
}

bool rescale_is_due(const struct engine *engine)
{
    const struct run_settings *run = &engine->run;
    return falls_due(engine, run->zero_momentum || run->coupling, engine->fixed.steps_per_cycle) ||
           falls_due(engine, run->stochastic, run->stochastic_period);
}

/* Bussi, Donadio and Parrinello, J. Chem. Phys. 126, 014101, equation A7. */
static double stochastic_factor(const struct engine *engine, double temperature)
{
    const struct run_settings *run = &engine->run;
    int64_t freedom = engine->degrees_of_freedom;
    double kept = exp(-run->stochastic_period * run->timestep / 1000 / run->stochastic_time);
    double share = (1 - kept) * run->stochastic_temperature / (temperature * (double)freedom);
    struct random_stream stream = random_stream(engine->fixed.seed, RANDOM_RESCALING, engine->step);
    double along = sqrt(kept) + sqrt(share) * random_normal(&stream, 0).x;
    return sqrt(along * along + share * random_chi_squared(&stream, 1, freedom - 1));
}

/* tCouple's dv/dt = b (T0 / T - 1) v, solved over a cycle as if all atoms had this one's b. */
static double coupling_factor(const struct engine *engine, int atom, double gain)
{
    double picoseconds = engine->fixed.steps_per_cycle * engine->run.timestep / 1000;
    return sqrt(1 - gain * expm1(-2 * engine->system->coupling[atom] * picoseconds));
}

static void rescale_home(struct engine *engine, struct local_patch *home, struct worker *worker,
                         const void *context)
{
    const struct rescaling *by = context;
    struct atom_state *atoms = &engine->atoms;
    for (int i = home->first; i < home->first + home->count; i++) {
        double factor = engine->atom_data.inverse_masses[i] > 0 ? by->factor : 0;
        if (by->coupled)
            factor *= coupling_factor(engine, atoms->numbers[i], by->coupled_gain);
        atoms->velocities[i] =
            vector_scale(factor, vector_subtract(atoms->velocities[i], by->drift));
    }
    if (by->coupled)
        integrate_constrain_velocities(engine, home, worker, NULL);
}

void rescale_velocities(struct engine *engine, const struct step_sums *sums)
{
    const struct run_settings *run = &engine->run;
    int cycle = engine->fixed.steps_per_cycle;
    struct rescaling by = {.factor = 1};
    if (falls_due(engine, run->zero_momentum, cycle))
        by.drift = vector_scale(1 / engine->system->total_mass, sums->momentum);
    double twice_kinetic =
        sums->twice_kinetic - TIME_UNIT * TIME_UNIT * vector_dot(by.drift, sums->momentum);
    double freedom = (double)engine->degrees_of_freedom;
    double temperature = freedom > 0 ? twice_kinetic / (freedom * BOLTZMANN) : 0;
    if (temperature > COLDEST) {
        if (falls_due(engine, run->stochastic, run->stochastic_period))
            by.factor = stochastic_factor(engine, temperature);
        by.coupled = falls_due(engine, run->coupling, cycle);
        by.coupled_gain = run->coupling_temperature / temperature - 1;
    }
    timer_begin(PHASE_INTEGRATE);
    engine_for_each_home(engine, rescale_home, &by);
    timer_end();
}

void rescale_forget_window(struct engine *engine)
{
    engine->window = (struct rescale_window){.factor = 1};
    for (int thread = 0; thread < engine->threads; thread++)
        engine->workers[thread].window_kinetic = 0;
}

void rescale_open_step(struct engine *engine, bool first_of_run)
{
    struct rescale_window *window = &engine->window;
    int period = engine->run.rescale_period;
    bool due = !first_of_run && falls_due(engine, true, period);
    double temperature = due ? window->temperature : 0;
    if (due || (window->steps && (!period || window->last_step != engine->step - !first_of_run)))
        rescale_forget_window(engine);
    window->factor =
        temperature > COLDEST ? sqrt(engine->run.rescale_temperature / temperature) : 1;
    window->counting = period && !(first_of_run && window->steps);
    window->steps += window->counting;
    window->last_step = engine->step;
}

void rescale_follow_forces(struct engine *engine, const struct local_patch *home,
                           struct worker *worker)
{
    const struct rescale_window *window = &engine->window;
    struct vector *velocities = engine->atoms.velocities + home->first;
    for (int i = 0; window->factor != 1 && i < home->count; i++)
        velocities[i] = vector_scale(window->factor, velocities[i]);
    if (window->counting)
        worker->window_kinetic += measure_twice_kinetic(engine, home);
}

bool rescale_window_ends(const struct engine *engine)
{
    return engine->run.rescale_period && (engine->step + 1) % engine->run.rescale_period == 0;
}

void rescale_close_window(struct engine *engine, const struct step_sums *sums)
{
    double samples = (double)engine->degrees_of_freedom * (double)engine->window.steps;
    engine->window.temperature = samples > 0 ? sums->window_kinetic / (samples * BOLTZMANN) : 0;
}
