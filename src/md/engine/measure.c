#include "measure.h"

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
        worker->tally = (struct tally){0};
        worker->nonbonded_sums = (struct nonbonded_sums){0};
        worker->bonded_sums = (struct bonded_sums){0};
    }
}

/* The virial counts a force where it acts. For the pressure of groups it must count at the group's
 * centre of mass, and for what the piston does not move, at the origin of the cell. */
static void measure_group(const struct engine *engine, int first, int end, struct tally *tally)
{
    const struct vector *positions = engine->motion.positions;
    const struct vector *velocities = engine->motion.velocities;
    const struct traits *traits = &engine->traits;
    struct vector moment = {0, 0, 0}, momentum = {0, 0, 0};
    double mass = 0;
    bool held = false;
    for (int i = first; i < end; i++) {
        mass += traits->masses[i];
        moment = vector_add_scaled(moment, traits->masses[i], positions[i]);
        momentum = vector_add_scaled(momentum, traits->masses[i], velocities[i]);
        tensor_add_outer(&tally->kinetic, traits->masses[i] * ENERGY_UNIT, velocities[i],
                         velocities[i]);
        if (traits->inverse_masses[i] == 0) {
            held = true;
            tensor_add_outer(&tally->atom_correction, -1,
                             vector_subtract(positions[i], engine->cell.origin),
                             traits->whole_forces[i]);
        }
    }
    struct vector centre = held ? engine->cell.origin : vector_scale(1 / mass, moment);
    if (!held)
        tensor_add_outer(&tally->group_kinetic, ENERGY_UNIT / mass, momentum, momentum);
    for (int i = first; i < end; i++)
        tensor_add_outer(&tally->group_correction, -1, vector_subtract(positions[i], centre),
                         traits->whole_forces[i]);
}

/* A trial step of length t without constraints misses them by (t^2 / 2) G / m, which gives their
 * force G at this instant, whatever came before it. */
static void measure_constraints(const struct engine *engine, const struct view *home,
                                struct worker *worker)
{
    const double trial = 0.5; /* fs */
    const struct vector *positions = engine->motion.positions + home->first;
    for (int n = 0, i = home->first; n < home->count; n++, i++) {
        double push = trial / 2 * engine->traits.inverse_masses[i] / ENERGY_UNIT;
        struct vector velocity =
            vector_add_scaled(engine->motion.velocities[i], push, engine->traits.whole_forces[i]);
        worker->scratch[n] = vector_add_scaled(positions[n], trial, velocity);
    }
    struct tensor moment = {0};
    if (constraints_correct_positions(home->constraints, positions, worker->scratch, NULL, trial,
                                      &moment) == CONSTRAINTS_HELD)
        tensor_add_scaled(&worker->tally.atom_correction, 2 / trial * ENERGY_UNIT, &moment);
}

void measure_home(struct engine *engine, struct view *home, struct worker *worker,
                  bool constraint_virial)
{
    struct tally tally = worker->tally; /* a copy, which the atoms' arrays cannot alias */
    const uint8_t *sizes = engine->motion.group_sizes;
    for (int i = home->first; i < home->first + home->count; i += sizes[i])
        measure_group(engine, i, i + sizes[i], &tally);
    worker->tally = tally;
    if (constraint_virial && engine->fixed.rigid != RIGID_NONE)
        measure_constraints(engine, home, worker);
}

static void add_worker(struct tally *sum, const struct worker *worker)
{
    const struct tally *own = &worker->tally;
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

struct tally measure_rank(struct engine *engine)
{
    struct tally sum = {.faults = engine->fault.kind != FAULT_NONE, .terms = (double)engine->terms};
    for (int thread = 0; thread < engine->threads; thread++)
        add_worker(&sum, &engine->workers[thread]);
    if (engine->pme) {
        struct pme_sums mesh = pme_sums(engine->pme);
        sum.electrostatic += mesh.energy;
        tensor_add_scaled(&sum.virial, 1, &mesh.virial);
    }
    return sum;
}

bool measure_is_sound(const struct engine *engine, const struct tally *tally)
{
    return tally->faults == 0 && (int64_t)tally->terms == bonded_term_total(engine->system, false);
}

double measure_potential(const struct tally *tally)
{
    return tally->bond + tally->angle + tally->dihedral + tally->improper + tally->cmap +
           tally->electrostatic + tally->van_der_waals + tally->boundary;
}

/* P V = sum of m v v + sum of r F */
struct tensor measure_pressure(const struct tally *tally, double volume, bool by_groups)
{
    struct tensor pressure = {0};
    if (volume == 0)
        return pressure;
    tensor_add_scaled(&pressure, 1 / volume, &tally->virial);
    tensor_add_scaled(&pressure, 1 / volume, by_groups ? &tally->group_kinetic : &tally->kinetic);
    tensor_add_scaled(&pressure, 1 / volume,
                      by_groups ? &tally->group_correction : &tally->atom_correction);
    return pressure;
}

struct energies measure_energies(const struct engine *engine, const struct tally *tally,
                                 int64_t step, double volume)
{
    double twice_kinetic = tensor_trace(&tally->kinetic);
    double freedom = (double)engine->degrees_of_freedom;
    struct energies energies = {
        .step = step,
        .bond = tally->bond,
        .angle = tally->angle,
        .dihedral = tally->dihedral,
        .improper = tally->improper,
        .cmap = tally->cmap,
        .electrostatic = tally->electrostatic,
        .van_der_waals = tally->van_der_waals,
        .boundary = tally->boundary,
        .kinetic = twice_kinetic / 2,
        .temperature = freedom > 0 ? twice_kinetic / (freedom * BOLTZMANN) : 0,
        .volume = volume,
    };
    struct tensor atoms = measure_pressure(tally, volume, false);
    struct tensor groups = measure_pressure(tally, volume, true);
    for (int i = 0; i < 3; i++) {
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

int64_t measure_degrees_of_freedom(const struct engine *engine)
{
    const struct system *system = engine->system;
    const struct run_settings *run = &engine->run;
    int fixed = run->fixed_atoms ? system->fixed_count : 0;
    int64_t rigid =
        fixed == system->fixed_count ? system->rigid_count : all_rigid_distances(system);
    bool restrained = run->restraints && system->restraint_count;
    bool momentum_is_zero = !fixed && !restrained && !run->langevin && !engine->fixed.com_motion;
    return 3 * (int64_t)(system->atom_count - fixed) - rigid - (momentum_is_zero ? 3 : 0);
}
