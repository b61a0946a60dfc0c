#include "md/patch/home.h"

#include "md/base/units.h"
#include "md/constraints/constraints.h"
#include "md/patch/boundaries.h"
#include "md/patch/fields.h"
#include "md/patch/lone_pairs.h"
#include "md/patch/restraints.h"

#include <string.h>

static inline void show_position(const struct engine *engine, const struct local_patch *home,
                                 int atom, int slot)
{
    struct image image = engine->atom_data.images[atom];
    struct vector place = vector_subtract(engine->atoms.positions[atom], home->origin);
    if (image.x | image.y | image.z)
        place = vector_subtract(
            place, cell_displacement(&engine->cell, (struct vector){image.x, image.y, image.z}));
    float *shown = &home->positions[3 * slot];
    shown[0] = (float)place.x;
    shown[1] = (float)place.y;
    shown[2] = (float)place.z;
}

void home_pack_positions(struct engine *engine, struct local_patch *home, struct worker *worker,
                         const void *context)
{
    (void)worker, (void)context;
    lone_pairs_place(engine->system, &engine->atoms, home->first, home->count);
    for (int i = home->first; i < home->first + home->count; i++)
        show_position(engine, home, i, engine->atom_data.slots[i]);
}

void home_arrange(struct engine *engine, struct local_patch *home, struct worker *worker,
                  const void *context)
{
    (void)worker, (void)context;
    const struct atom_state *atoms = &engine->atoms;
    struct vector centre = grid_centre(&engine->layout.grid, home->id);
    struct image image = {0};
    for (int i = home->first; i < home->first + home->count; i++) {
        if (atoms->group_sizes[i] && engine->layout.grid.periodic) {
            struct vector cells =
                vector_subtract(cell_fractions(&engine->cell, atoms->positions[i]), centre);
            image = (struct image){(int32_t)rint(cells.x), (int32_t)rint(cells.y),
                                   (int32_t)rint(cells.z)};
        }
        engine->atom_data.images[i] = image;
        show_position(engine, home, i, i - home->first);
    }
    nonbonded_sort(home->count, home->positions, home->atoms);
    for (int slot = 0; slot < home->count; slot++) {
        int i = home->first + home->atoms[slot];
        engine->atom_data.slots[i] = slot;
        home->atoms[slot] = atoms->numbers[i];
    }
}

/* dv = -gamma v dt + sqrt(2 gamma k T / m) dW, solved exactly over one step. */
static void describe_friction(struct engine *engine, const struct local_patch *home)
{
    const struct run_settings *run = &engine->run;
    const struct system *system = engine->system;
    struct atom_data *atom_data = &engine->atom_data;
    double picoseconds = run->timestep / 1000, common = exp(-run->langevin_damping * picoseconds);
    double thermal = BOLTZMANN * run->langevin_temperature / (TIME_UNIT * TIME_UNIT);
    for (int i = home->first; i < home->first + home->count; i++) {
        int number = engine->atoms.numbers[i];
        double kept = system->damping ? exp(-system->damping[number] * picoseconds) : common;
        if (!run->langevin_hydrogen && system->flags[number] & ATOM_HYDROGEN)
            kept = 1;
        atom_data->retention[i] = kept;
        atom_data->noise[i] = sqrt((1 - kept * kept) * thermal * atom_data->inverse_masses[i]);
    }
}

void home_fill_data(struct engine *engine, struct local_patch *home, struct worker *worker,
                    const void *context)
{
    (void)worker, (void)context;
    const struct system *system = engine->system;
    struct atom_data *atom_data = &engine->atom_data;
    for (int i = home->first; i < home->first + home->count; i++) {
        int number = engine->atoms.numbers[i];
        bool inert =
            system->flags[number] & (ATOM_LONE_PAIR | (engine->run.fixed_atoms ? ATOM_FIXED : 0));
        atom_data->masses[i] = system->mass[number];
        atom_data->inverse_masses[i] = inert ? 0 : 1 / system->mass[number];
        atom_data->charges[i] = system->charge[number];
        if (inert)
            engine->atoms.velocities[i] = (struct vector){0, 0, 0};
    }
    if (engine->run.langevin)
        describe_friction(engine, home);
    constraints_assign(home->constraints, home->count, engine->atoms.numbers + home->first,
                       engine->run.fixed_atoms);
}

static inline struct vector widen(const float *force)
{
    return (struct vector){force[0], force[1], force[2]};
}

void home_sum_forces(struct engine *engine, struct local_patch *home, struct worker *worker,
                     const struct weights *weights)
{
    bool layered = engine_layers(engine) > 1;
    if (home->channel) {
        int floats = 3 * home->count * engine_layers(engine);
        for (int i = 0; i < floats; i++)
            home->forces[i] += home->inbox[i];
        memset(home->inbox, 0, floats * sizeof(float));
    }
    restraints_add_forces(engine, home, &worker->sums);
    fields_add_forces(engine, home, &worker->sums);
    boundaries_add_forces(engine, home, &worker->sums);

    const struct weights by = *weights;
    const struct vector none = {0, 0, 0};
    const float *first_layer = home->forces, *second_layer = home->forces + 3 * home->count;
    const int32_t *slots = engine->atom_data.slots;
    struct vector *forces = engine->atom_data.forces, *whole = engine->atom_data.whole_forces;
    for (int i = home->first; i < home->first + home->count; i++) {
        struct vector fast = widen(&first_layer[3 * slots[i]]);
        struct vector nonbonded = layered ? widen(&second_layer[3 * slots[i]]) : none;
        struct vector mesh = by.has_mesh ? forces[i] : none;
        forces[i] =
            vector_add_scaled(vector_add_scaled(fast, by.nonbonded, nonbonded), by.mesh, mesh);
        if (by.whole)
            whole[i] = vector_add(vector_add(fast, nonbonded), mesh);
    }
    const struct system *system = engine->system;
    lone_pairs_spread_forces(system, &engine->atoms, home->first, home->count, forces, NULL);
    if (by.whole)
        lone_pairs_spread_forces(system, &engine->atoms, home->first, home->count, whole,
                                 &worker->sums.virial);
}
