#include "md/integrate/measure.h"

#include "md/base/units.h"
#include "md/constraints/constraints.h"
#include "md/pme/pme.h"

#include <string.h>

/* From amu Å^2 / fs^2 to kcal/mol. */
#define ENERGY_UNIT (TIME_UNIT * TIME_UNIT)

void measure_clear(struct engine *engine)
{
    for (int thread = 0; thread < engine->threads; thread++) {
        struct worker *worker = &engine->workers[thread];
        worker->sums = (struct step_sums){0};
        worker->nonbonded_sums = (struct nonbonded_sums){0};
        worker->bonded_sums = (struct bonded_sums){0};
    }
}

/* The virial counts a force where it acts. For the pressure of groups it must count at the group's
 * centre of mass, and for what the piston does not move, at the origin of the cell. Half a step
 * away, the group's momentum is p +- F timestep / 2. */
static void measure_group(const struct engine *engine, int first, int end, double timestep,
                          struct step_sums *sums)
{
    const struct vector *positions = engine->atoms.positions;
    const struct vector *velocities = engine->atoms.velocities;
    const struct atom_data *atom_data = &engine->atom_data;
    struct vector moment = {0, 0, 0}, momentum = {0, 0, 0}, force = {0, 0, 0};
    double mass = 0;
    bool held = false;
    for (int i = first; i < end; i++) {
        mass += atom_data->masses[i];
        moment = vector_add_scaled(moment, atom_data->masses[i], positions[i]);
        momentum = vector_add_scaled(momentum, atom_data->masses[i], velocities[i]);
        force = vector_add(force, atom_data->whole_forces[i]);
        sums->twice_kinetic +=
            atom_data->masses[i] * ENERGY_UNIT * vector_dot(velocities[i], velocities[i]);
        if (engine_holds_atom(engine, i)) {
            held = true;
            tensor_add_outer(&sums->atom_correction, -1,
                             vector_subtract(positions[i], engine->cell.origin),
                             atom_data->whole_forces[i]);
        }
    }
    struct vector centre = held ? engine->cell.origin : vector_scale(1 / mass, moment);
    if (!held) {
        struct vector impulse = vector_scale(timestep / 2 / ENERGY_UNIT, force);
        tensor_add_outer(&sums->group_kinetic, ENERGY_UNIT / mass, momentum, momentum);
        tensor_add_outer(&sums->group_kinetic, ENERGY_UNIT / mass, impulse, impulse);
    }
    for (int i = first; i < end; i++)
        tensor_add_outer(&sums->group_correction, -1, vector_subtract(positions[i], centre),
                         atom_data->whole_forces[i]);
}

void measure_groups(const struct engine *engine, const struct local_patch *home,
                    struct worker *worker, double timestep)
{
    struct step_sums sums = worker->sums; /* a copy, which the atoms' arrays cannot alias */
    const uint8_t *sizes = engine->atoms.group_sizes;
    for (int i = home->first; i < home->first + home->count; i += sizes[i])
        measure_group(engine, i, i + sizes[i], timestep, &sums);
    worker->sums = sums;
}

/* A trial step of length t, which may be negative, gives the velocity u of that half step. The
 * constraint force G follows from u = v + (t / 2) (F + G) / m. Each counts half. */
static void measure_half_step(const struct engine *engine, const struct local_patch *home,
                              struct worker *worker, double t)
{
    const struct vector *positions = engine->atoms.positions + home->first;
    const struct vector *velocities = engine->atoms.velocities + home->first;
    const struct vector *forces = engine->atom_data.whole_forces + home->first;
    const double *masses = engine->atom_data.masses + home->first;
    const double *inverse_masses = engine->atom_data.inverse_masses + home->first;
    struct vector *moved = worker->scratch;
    double kick = t / 2 / ENERGY_UNIT;
    for (int i = 0; i < home->count; i++)
        moved[i] = vector_add_scaled(
            positions[i], t, vector_add_scaled(velocities[i], kick * inverse_masses[i], forces[i]));
    /* If this fails, so does the real step, which reports it. */
    constraints_correct_positions(home->constraints, positions, moved, NULL, t);

    struct tensor kinetic = {0}, virial = {0};
    for (int i = 0; i < home->count; i++) {
        struct vector half = vector_scale(1 / t, vector_subtract(moved[i], positions[i]));
        tensor_add_outer(&kinetic, masses[i], half, half);
        if (engine->fixed.rigid == RIGID_NONE || inverse_masses[i] == 0)
            continue;
        struct vector total = vector_scale(masses[i] / kick, vector_subtract(half, velocities[i]));
        tensor_add_outer(&virial, 1, vector_subtract(positions[i], engine->cell.origin),
                         vector_subtract(total, forces[i]));
    }
    tensor_add_scaled(&worker->sums.kinetic, ENERGY_UNIT / 2, &kinetic);
    tensor_add_scaled(&worker->sums.atom_correction, 0.5, &virial);
}

/* The virial theorem holds for Verlet's steps only with the velocities of the half steps. */
void measure_half_steps(const struct engine *engine, const struct local_patch *home,
                        struct worker *worker)
{
    measure_half_step(engine, home, worker, -engine->run.timestep);
    measure_half_step(engine, home, worker, engine->run.timestep);
}

double measure_twice_kinetic(const struct engine *engine, const struct local_patch *home)
{
    const struct vector *velocities = engine->atoms.velocities;
    double sum = 0;
    for (int i = home->first; i < home->first + home->count; i++)
        sum += engine->atom_data.masses[i] * vector_dot(velocities[i], velocities[i]);
    return ENERGY_UNIT * sum;
}

void measure_momenta(const struct engine *engine, const struct local_patch *home,
                     struct worker *worker)
{
    struct step_sums *sums = &worker->sums;
    for (int i = home->first; i < home->first + home->count; i++) {
        struct image image = engine->atom_data.images[i];
        struct vector origin = vector_add(
            engine->cell.origin,
            cell_displacement(&engine->cell, (struct vector){image.x, image.y, image.z}));
        struct vector arm = vector_subtract(engine->atoms.positions[i], origin);
        struct vector own = vector_scale(engine->atom_data.masses[i], engine->atoms.velocities[i]);
        sums->momentum = vector_add(sums->momentum, own);
        sums->angular_momentum = vector_add(sums->angular_momentum, vector_cross(arm, own));
    }
}

static void add_worker(struct step_sums *sum, const struct worker *worker)
{
    const struct step_sums *own = &worker->sums;
    const struct bonded_sums *bonded = &worker->bonded_sums;
    const struct nonbonded_sums *nonbonded = &worker->nonbonded_sums;
    sum->bond += bonded->bond;
    sum->angle += bonded->angle;
    sum->dihedral += bonded->dihedral;
    sum->improper += bonded->improper;
    sum->cmap += bonded->cmap;
    sum->electrostatic += bonded->electrostatic + nonbonded->electrostatic;
    sum->van_der_waals += bonded->van_der_waals + nonbonded->van_der_waals;
    sum->boundary += own->boundary;
    sum->misc += own->misc;
    sum->unlogged += own->unlogged;
    sum->window_kinetic += worker->window_kinetic;
    sum->twice_kinetic += own->twice_kinetic;
    sum->momentum = vector_add(sum->momentum, own->momentum);
    sum->angular_momentum = vector_add(sum->angular_momentum, own->angular_momentum);
    struct tensor pairs;
    memcpy(pairs.at, nonbonded->virial, sizeof pairs.at);
    tensor_add_scaled(&sum->virial, 1, &pairs);
    tensor_add_scaled(&sum->virial, 1, &bonded->virial);
    tensor_add_scaled(&sum->virial, 1, &own->virial);
    tensor_add_scaled(&sum->kinetic, 1, &own->kinetic);
    tensor_add_scaled(&sum->group_kinetic, 1, &own->group_kinetic);
    tensor_add_scaled(&sum->atom_correction, 1, &own->atom_correction);
    tensor_add_scaled(&sum->group_correction, 1, &own->group_correction);
}

struct step_sums measure_rank(struct engine *engine)
{
    struct step_sums sum = {.faults = engine_has_fault(engine), .terms = (double)engine->terms};
    for (int thread = 0; thread < engine->threads; thread++)
        add_worker(&sum, &engine->workers[thread]);
    if (engine->pme) {
        struct pme_sums mesh = pme_sums(engine->pme);
        sum.electrostatic += mesh.energy;
        tensor_add_scaled(&sum.virial, 1, &mesh.virial);
    }
    double volume = cell_volume(&engine->cell);
    if (engine->rank == 0 && volume > 0) {
        sum.van_der_waals += engine->lj_tail.energy / volume;
        for (int axis = 0; axis < 3; axis++)
            sum.virial.at[axis][axis] += engine->lj_tail.virial / volume;
    }
    return sum;
}

bool measure_is_sound(const struct engine *engine, const struct step_sums *sums)
{
    return sums->faults == 0 && (int64_t)sums->terms == bonded_term_total(engine->system, false);
}

double measure_potential(const struct step_sums *sums)
{
    return sums->bond + sums->angle + sums->dihedral + sums->improper + sums->cmap +
           sums->electrostatic + sums->van_der_waals + sums->boundary + sums->misc + sums->unlogged;
}

/* P V = sum of m v v + sum of r F */
struct tensor measure_pressure(const struct step_sums *sums, double volume, bool by_groups)
{
    struct tensor pressure = {0};
    if (volume == 0)
        return pressure;
    tensor_add_scaled(&pressure, 1 / volume, &sums->virial);
    tensor_add_scaled(&pressure, 1 / volume, by_groups ? &sums->group_kinetic : &sums->kinetic);
    tensor_add_scaled(&pressure, 1 / volume,
                      by_groups ? &sums->group_correction : &sums->atom_correction);
    return pressure;
}

struct energies measure_energies(const struct engine *engine, const struct step_sums *sums,
                                 int64_t step, double volume)
{
    double freedom = (double)engine->degrees_of_freedom;
    struct energies energies = {
        .step = step,
        .bond = sums->bond,
        .angle = sums->angle,
        .dihedral = sums->dihedral,
        .improper = sums->improper,
        .cmap = sums->cmap,
        .electrostatic = sums->electrostatic,
        .van_der_waals = sums->van_der_waals,
        .boundary = sums->boundary,
        .misc = sums->misc,
        .kinetic = sums->twice_kinetic / 2,
        .half_step_kinetic = tensor_trace(&sums->kinetic) / 2,
        .temperature = freedom > 0 ? sums->twice_kinetic / (freedom * BOLTZMANN) : 0,
        .volume = volume,
    };
    struct tensor atoms = measure_pressure(sums, volume, false);
    struct tensor groups = measure_pressure(sums, volume, engine->fixed.hydrogen_groups);
    for (int i = 0; i < 3; i++) {
        energies.momentum[i] = TIME_UNIT * vector_at(sums->momentum, i);
        energies.angular_momentum[i] = TIME_UNIT * vector_at(sums->angular_momentum, i);
        for (int j = 0; j < 3; j++) {
            energies.pressure[i][j] = PRESSURE_UNIT * atoms.at[i][j];
            energies.group_pressure[i][j] = PRESSURE_UNIT * groups.at[i][j];
        }
    }
    return energies;
}

/* system.rigid_count leaves out the distances between fixed atoms. */
static int64_t all_rigid_distances(const struct system *system)
{
    int64_t count = 0;
    for (int atom = 0; system->rigid_length && atom < system->atom_count; atom++)
        count += system->rigid_length[atom] > 0;
    return count;
}

static bool momentum_is_zero(const struct engine *engine)
{
    const struct run_settings *run = &engine->run;
    return !(run->fixed_atoms && engine->system->fixed_count) &&
           !(run->restraints && engine->system->restraint_count) && !run->langevin &&
           !engine->fixed.com_motion;
}

int64_t measure_degrees_of_freedom(const struct engine *engine)
{
    const struct system *system = engine->system;
    int fixed = engine->run.fixed_atoms ? system->fixed_count : 0;
    int64_t rigid =
        fixed == system->fixed_count ? system->rigid_count : all_rigid_distances(system);
    int64_t moving = system->atom_count - system->lone_pair_count - fixed;
    return 3 * (moving - momentum_is_zero(engine)) - rigid;
}

static bool group_is_fixed(const struct system *system, int group)
{
    for (int i = system->group_first[group]; i < system->group_first[group + 1]; i++)
        if (!(system->flags[system->group_atoms[i]] & ATOM_FIXED))
            return false;
    return true;
}

int64_t measure_piston_bodies(const struct engine *engine)
{
    const struct system *system = engine->system;
    const bool *axes = engine->run.held_axes;
    int held = engine->run.hold_axes ? axes[0] + axes[1] + axes[2] : 0;
    if (!engine->run.group_pressure)
        return measure_degrees_of_freedom(engine) / 3 - held;
    int64_t bodies = system->group_count - system->follower_count - momentum_is_zero(engine) - held;
    for (int group = 0; engine->run.fixed_atoms && group < system->group_count; group++)
        if (!(system->flags[system->group_atoms[system->group_first[group]]] & ATOM_FOLLOWER))
            bodies -= group_is_fixed(system, group);
    return bodies;
}
