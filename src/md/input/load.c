#include "load.h"

#include "md/base/units.h"
#include "md/input/demo.h"
#include "md/input/marks.h"

static bool read_structure(const struct config *config, struct force_field *field,
                           struct topology *topology)
{
    if (config->demo_atoms) {
        demo_build(config->demo_atoms, field, topology);
        return true;
    }
    for (int i = 0; i < config->parameters.count; i++)
        if (!(config->charmm ? charmm_read : xplor_read)(field,
                                                         config->parameters.entries[i].value))
            return false;
    return psf_read(topology, field, config->structure);
}

/* As in NAMD, a file that is not named is the one with the coordinates. */
static bool read_marks(const struct config *config, struct system *system)
{
    const struct run_settings *run = &config->settings.run;
    const char *fixed = config->fixed_file ? config->fixed_file : config->coordinates;
    const char *anchors = config->anchor_file ? config->anchor_file : config->coordinates;
    const char *constants = config->constant_file ? config->constant_file : config->coordinates;
    return (!run->fixed_atoms || marks_read_fixed(system, fixed, config->fixed_column)) &&
           (!run->restraints ||
            marks_read_restraints(system, anchors, constants, config->constant_column)) &&
           (!config->damping_file ||
            marks_read_damping(system, config->damping_file, config->damping_column));
}

static int count_rigid_distances(const struct system *system)
{
    int count = 0;
    for (int group = 0; system->rigid_length && group < system->group_count; group++) {
        const int32_t *atoms = system->group_atoms + system->group_first[group];
        for (int i = 0; i < system->group_first[group + 1] - system->group_first[group]; i++) {
            if (system->rigid_length[atoms[i]] == 0)
                continue;
            int one = atoms[i > 0 ? i : 1], other = atoms[i > 0 ? 0 : 2];
            count += !(system->flags[one] & system->flags[other] & ATOM_FIXED);
        }
    }
    return count;
}

bool load_system(const struct config *config, struct system *system)
{
    struct force_field field;
    struct topology topology;
    force_field_init(&field);
    topology_init(&topology, config->demo_atoms ? "--demo" : config->structure);
    *system = (struct system){0};
    bool good = read_structure(config, &field, &topology) &&
                topology_resolve(&topology, &field, &config->settings.fixed, system) &&
                read_marks(config, system);
    if (good)
        system->rigid_count = count_rigid_distances(system);
    topology_free(&topology);
    force_field_free(&field);
    return good;
}

struct source *load_positions(const struct config *config, int atom_count)
{
    if (config->binary_coordinates)
        return source_open_binary(config->binary_coordinates, atom_count, 1);
    if (config->coordinates)
        return source_open_pdb(config->coordinates, atom_count, 1);
    return source_open_demo(atom_count);
}

struct source *load_velocities(const struct config *config, int atom_count)
{
    if (config->velocity_source == VELOCITIES_BINARY)
        return source_open_binary(config->binary_velocities, atom_count, 1 / TIME_UNIT);
    return source_open_pdb(config->velocities, atom_count, 1e-3); /* from angstrom/ps */
}
