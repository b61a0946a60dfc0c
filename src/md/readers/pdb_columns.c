#include "md/readers/pdb_columns.h"

#include "md/base/failure.h"
#include "md/base/memory.h"

#include <stdlib.h>

/* Returns NULL on failure. Negative values are errors if `quantity` names what they are. */
static double *read_column(const char *path, enum pdb_column column, int count,
                           const char *quantity)
{
    struct text text;
    if (!text_open(&text, path, TEXT_COLUMNS))
        return NULL;
    double *values = allocate(count, sizeof(double));
    for (int atom = 0; atom < count && pdb_next_atom(&text, atom, count); atom++)
        if (pdb_value(&text, column, &values[atom]) && quantity && values[atom] < 0)
            text_fail(&text, "the %s is %g. It must not be negative.", quantity, values[atom]);
    if (pdb_finish(&text, count))
        return values;
    free(values);
    return NULL;
}

bool columns_read_fixed(struct system *system, const char *path, enum pdb_column column)
{
    double *values = read_column(path, column, system->atom_count, NULL);
    if (!values)
        return false;
    for (int atom = 0; atom < system->atom_count; atom++)
        if (values[atom] != 0 && !(system->flags[atom] & ATOM_LONE_PAIR)) {
            system->flags[atom] |= ATOM_FIXED;
            system->fixed_count++;
        }
    uint8_t *flags = system->flags;
    for (int i = 0; i < system->lone_pair_count; i++) {
        const int32_t *hosts = system->lone_pairs[i].hosts;
        flags[system->lone_pairs[i].atom] |=
            flags[hosts[0]] & flags[hosts[1]] & flags[hosts[2]] & ATOM_FIXED;
    }
    free(values);
    return true;
}

bool columns_read_restraints(struct system *system, const char *anchors_path,
                             const char *constants_path, enum pdb_column column)
{
    int count = system->atom_count;
    double *constants = read_column(constants_path, column, count, "force constant");
    struct text text;
    if (!constants || !text_open(&text, anchors_path, TEXT_COLUMNS)) {
        free(constants);
        return false;
    }
    size_t capacity = 0;
    system->restraint_of = allocate(count, sizeof(int32_t));
    for (int atom = 0; atom < count && pdb_next_atom(&text, atom, count); atom++) {
        int index = system->restraint_of[atom] =
            constants[atom] > 0 ? system->restraint_count++ : -1;
        if (index < 0)
            continue;
        system->restraints =
            reserve(system->restraints, &capacity, index + 1, sizeof *system->restraints);
        system->restraints[index] = (struct restraint){.atom = atom, .k = constants[atom]};
        pdb_position(&text, system->restraints[index].anchor);
    }
    free(constants);
    return pdb_finish(&text, count);
}

/* The position is read only if the occupancy is not 0. */
static bool read_marked(struct text *text, double *occupancy, double position[3])
{
    return pdb_value(text, PDB_OCCUPANCY, occupancy) && *occupancy != 0 &&
           pdb_position(text, position);
}

bool columns_read_steered(struct system *system, const char *path)
{
    struct text text;
    if (!text_open(&text, path, TEXT_COLUMNS))
        return false;
    int count = system->atom_count;
    double moment[3] = {0}, occupancy, position[3];
    for (int atom = 0; atom < count && pdb_next_atom(&text, atom, count); atom++) {
        if (!read_marked(&text, &occupancy, position))
            continue;
        system->flags[atom] |= ATOM_STEERED;
        system->steered_count++;
        system->steered_mass += system->mass[atom];
        for (int axis = 0; axis < 3; axis++)
            moment[axis] += system->mass[atom] * position[axis];
    }
    if (!pdb_finish(&text, count))
        return false;
    if (system->steered_mass == 0)
        return fail("%s: SMD has no atom to steer. Give some an occupancy other than 0.", path);
    for (int axis = 0; axis < 3; axis++)
        system->steered_start[axis] = moment[axis] / system->steered_mass;
    return true;
}

bool columns_read_forces(struct system *system, const char *path)
{
    int count = system->atom_count;
    system->constant_forces = allocate(count, sizeof *system->constant_forces);
    struct text text;
    if (!path || !text_open(&text, path, TEXT_COLUMNS))
        return !path;
    double occupancy, direction[3];
    for (int atom = 0; atom < count && pdb_next_atom(&text, atom, count); atom++)
        if (read_marked(&text, &occupancy, direction))
            for (int axis = 0; axis < 3; axis++)
                system->constant_forces[atom][axis] = occupancy * direction[axis];
    return pdb_finish(&text, count);
}

bool columns_read_damping(struct system *system, const char *path, enum pdb_column column)
{
    system->damping = read_column(path, column, system->atom_count, "damping coefficient");
    return system->damping;
}

bool columns_read_coupling(struct system *system, const char *path, enum pdb_column column)
{
    system->coupling = read_column(path, column, system->atom_count, "coupling coefficient");
    return system->coupling;
}
