#include "md/integrate/integrate.h"

#include "md/base/collective.h"
#include "md/base/random.h"
#include "md/base/units.h"
#include "md/constraints/constraints.h"

#include <string.h>

/* v += (dt / 2) F / m */
static void half_kick(struct engine *engine, const struct local_patch *home)
{
    double factor = engine->run.timestep / 2 / (TIME_UNIT * TIME_UNIT);
    struct vector *velocities = engine->atoms.velocities;
    const struct vector *forces = engine->atom_data.forces;
    const double *inverse_masses = engine->atom_data.inverse_masses;
    for (int i = home->first; i < home->first + home->count; i++)
        velocities[i] = vector_add_scaled(velocities[i], factor * inverse_masses[i], forces[i]);
}

static const struct vector *draw_normals(struct engine *engine, const struct local_patch *home,
                                         struct worker *worker, enum random_use use)
{
    struct random_stream stream = random_stream(engine->fixed.seed, use, engine->step);
    random_normals(&stream, home->count, engine->atoms.numbers + home->first, worker->scratch);
    return worker->scratch;
}

/* Friction and noise act between two Verlet steps (Bussi and Parrinello, Phys. Rev. E 75, 056707),
 * so the velocities that are reported have the bath's temperature at any time step. */
static void apply_thermostat(struct engine *engine, const struct local_patch *home,
                             struct worker *worker)
{
    const struct vector *normals = draw_normals(engine, home, worker, RANDOM_THERMOSTAT);
    const struct atom_data *atom_data = &engine->atom_data;
    struct vector *velocities = engine->atoms.velocities;
    for (int i = home->first; i < home->first + home->count; i++)
        velocities[i] = vector_add_scaled(vector_scale(atom_data->retention[i], velocities[i]),
                                          atom_data->noise[i], normals[i - home->first]);
}

/* BAOAB (Leimkuhler and Matthews, Appl. Math. Res. Express 2013, 34) drifts for half of the step
 * at the velocity that came before the friction and noise. The positions are set back by the
 * difference, so that a whole drift at the new velocity may follow. */
static void apply_thermostat_midway(struct engine *engine, const struct local_patch *home)
{
    struct random_stream stream =
        random_stream(engine->fixed.seed, RANDOM_THERMOSTAT, engine->step);
    const struct atom_data *atom_data = &engine->atom_data;
    struct atom_state *atoms = &engine->atoms;
    for (int i = home->first; i < home->first + home->count; i++) {
        struct vector change =
            vector_add_scaled(vector_scale(atom_data->retention[i] - 1, atoms->velocities[i]),
                              atom_data->noise[i], random_normal(&stream, atoms->numbers[i]));
        atoms->velocities[i] = vector_add(atoms->velocities[i], change);
        atoms->positions[i] =
            vector_add_scaled(atoms->positions[i], -engine->run.timestep / 2, change);
    }
}

/* Each group's centre of mass, or each atom, follows the cell, and its velocity shrinks as much.
 * What is fixed, or grouped with a fixed atom, stays. */
static void apply_stretch(struct engine *engine, const struct local_patch *home,
                          struct vector stretch)
{
    struct atom_state *atoms = &engine->atoms;
    struct vector growth = {stretch.x - 1, stretch.y - 1, stretch.z - 1};
    struct vector slowing = {1 / stretch.x - 1, 1 / stretch.y - 1, 1 / stretch.z - 1};
    for (int first = home->first, end; first < home->first + home->count; first = end) {
        end = first + (engine->run.group_pressure ? atoms->group_sizes[first] : 1);
        struct vector moment = {0, 0, 0}, momentum = {0, 0, 0};
        double mass = 0;
        bool held = false;
        for (int i = first; i < end; i++) {
            mass += engine->atom_data.masses[i];
            moment = vector_add_scaled(moment, engine->atom_data.masses[i], atoms->positions[i]);
            momentum =
                vector_add_scaled(momentum, engine->atom_data.masses[i], atoms->velocities[i]);
            held |= engine_holds_atom(engine, i);
        }
        if (mass == 0)
            continue;
        struct vector centre = vector_subtract(vector_scale(1 / mass, moment), engine->cell.origin);
        struct vector shift = vector_multiply(growth, centre);
        struct vector change = vector_multiply(slowing, vector_scale(1 / mass, momentum));
        for (int i = first; i < end && !held; i++) {
            atoms->positions[i] = vector_add(atoms->positions[i], shift);
            atoms->velocities[i] = vector_add(atoms->velocities[i], change);
        }
    }
}

/* Names the fastest atom, as the others may only have been hit by it. */
static struct fault speeding_fault(const struct engine *engine, const struct local_patch *home)
{
    struct fault fault = {.kind = FAULT_SPEED, .step = engine->step + 1};
    for (int i = home->first; i < home->first + home->count; i++) {
        double speed = 1000 * vector_length(engine->atoms.velocities[i]);
        if (!isfinite(vector_length(engine->atom_data.forces[i])))
            return (struct fault){FAULT_FORCE, engine->step, engine->atoms.numbers[i], 0};
        if (!(speed <= fault.size)) {
            fault.atom = engine->atoms.numbers[i];
            fault.size = speed;
        }
    }
    return fault;
}

void integrate_begin(struct engine *engine, struct local_patch *home, struct worker *worker,
                     const void *context)
{
    bool midway = engine->run.langevin && engine->run.langevin_baoab;
    if (engine->run.langevin && !midway)
        apply_thermostat(engine, home, worker);
    half_kick(engine, home);

    struct vector *positions = engine->atoms.positions + home->first;
    struct vector *velocities = engine->atoms.velocities + home->first;
    struct vector *before = worker->scratch;
    memcpy(before, positions, home->count * sizeof *before);
    if (context)
        apply_stretch(engine, home, *(const struct vector *)context);

    if (midway)
        apply_thermostat_midway(engine, home);

    /* As in NAMD, an atom is too fast if it crosses the cutoff in one step. */
    double timestep = engine->run.timestep, limit = pow(engine->fixed.cutoff / timestep, 2);
    bool calm = true;
    for (int i = 0; i < home->count; i++) {
        calm &= vector_dot(velocities[i], velocities[i]) <= limit;
        positions[i] = vector_add_scaled(positions[i], timestep, velocities[i]);
    }
    struct fault fault = {.kind = FAULT_CONSTRAINT, .step = engine->step + 1};
    if (calm)
        fault.atom = constraints_correct_positions(home->constraints, before, positions, velocities,
                                                   timestep);
    else
        fault = speeding_fault(engine, home);
    if (calm && fault.atom == CONSTRAINTS_HELD)
        return;
    fault_note(&engine->fault, fault);
    memcpy(positions, before, home->count * sizeof *before);
    memset(velocities, 0, home->count * sizeof *velocities);
}

void integrate_constrain_velocities(struct engine *engine, struct local_patch *home,
                                    struct worker *worker, const void *context)
{
    (void)worker, (void)context;
    constraints_correct_velocities(home->constraints, engine->atoms.positions + home->first,
                                   engine->atoms.velocities + home->first);
}

void integrate_finish(struct engine *engine, struct local_patch *home, bool exact)
{
    half_kick(engine, home);
    /* Friction that differs within a group or a drift would turn motion along a bond into real
     * motion. */
    const struct run_settings *run = &engine->run;
    bool uneven_friction = run->langevin && (!run->langevin_hydrogen || engine->system->damping ||
                                             run->langevin_baoab);
    if (exact || uneven_friction || run->piston)
        integrate_constrain_velocities(engine, home, NULL, NULL);
}

struct vector integrate_thermal_velocity(struct vector normal, double temperature,
                                         double inverse_mass)
{
    return vector_scale(sqrt(BOLTZMANN * temperature * inverse_mass) / TIME_UNIT, normal);
}

void integrate_reassign(struct engine *engine, struct local_patch *home, struct worker *worker)
{
    const struct run_settings *run = &engine->run;
    if (!run->reassign_period || engine->step % run->reassign_period)
        return;
    int64_t reassignments = engine->step / run->reassign_period;
    double temperature =
        run->reassign_temperature + (double)reassignments * run->reassign_increment;
    if (run->reassign_hold > 0)
        temperature = (run->reassign_increment > 0 ? fmin : fmax)(temperature, run->reassign_hold);
    const struct vector *normals = draw_normals(engine, home, worker, RANDOM_VELOCITIES);
    for (int i = home->first; i < home->first + home->count; i++)
        engine->atoms.velocities[i] = integrate_thermal_velocity(
            normals[i - home->first], fmax(temperature, 0), engine->atom_data.inverse_masses[i]);
    integrate_constrain_velocities(engine, home, NULL, NULL);
}

void integrate_stop_drift(struct engine *engine)
{
    struct atom_state *atoms = &engine->atoms;
    struct vector momentum = {0, 0, 0};
    for (int i = 0; i < atoms->count; i++)
        momentum = vector_add_scaled(momentum, engine->system->mass[atoms->numbers[i]],
                                     atoms->velocities[i]);
    collective_reduce(&momentum, 3, MPI_DOUBLE, MPI_SUM, engine->comm);
    for (int i = 0; i < atoms->count; i++)
        if (engine->system->mass[atoms->numbers[i]] > 0)
            atoms->velocities[i] =
                vector_add_scaled(atoms->velocities[i], -1 / engine->system->total_mass, momentum);
}
