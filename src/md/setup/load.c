#include "md/setup/load.h"

#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/base/units.h"
#include "md/config/configuration.h"
#include "md/readers/extra_bonds.h"
#include "md/readers/pdb_columns.h"
#include "md/readers/structure.h"
#include "md/setup/demo.h"
#include "md/topology/atom_names.h"

#include <string.h>

/* Notes the first problem of each file. A reader that has failed leaves the force field fit only to
 * be freed. */
static bool read_parameters(struct config *config, struct force_field *field)
{
    bool good = true;
    for (int i = 0; i < config->parameters.count; i++) {
        const char *path = config->parameters.entries[i].value;
        if (config_note(config, (config->charmm ? charmm_read : xplor_read)(field, path)))
            continue;
        good = false;
        force_field_free(field);
        force_field_init(field);
    }
    return good;
}

static bool read_structure(const struct config *config, struct force_field *field,
                           struct topology *topology)
{
    if (config->demo_atoms) {
        demo_build(config->demo_atoms, field, topology);
        return true;
    }
    if (config->amber) {
        topology->lists_exclusions = config->read_exclusions;
        return amber_read(topology, field, config->parm_file);
    }
    return psf_read(topology, field, config->structure);
}

static bool finish_amber(const struct config *config, const struct force_field *field,
                         struct topology *topology, struct system *system)
{
    if (!config->coordinates) {
        system->labels = topology->labels;
        topology->labels = NULL;
    }
    struct pair_keywords keywords = {{config->settings.fixed.scale_14, 1 / config->scnb},
                                     config_has(config, "1-4scaling"),
                                     config_has(config, "scnb")};
    return resolve_pair_scales(topology, field, &keywords, system);
}

static void read_extra_bonds(struct config *config, struct system *system)
{
    for (int i = 0; i < config->extra_files.count; i++)
        config_note(config, extra_bonds_read(system, config->extra_files.entries[i].value,
                                             config->cosine_angles));
    bool has_angles = false;
    for (int i = 0; i < system->extra_count; i++)
        has_angles |= system->extra_terms[i].kind == EXTRA_COSINE_ANGLE;
    if (has_angles && !config_has(config, "extraBondsCosAngles"))
        say_warning("as in NAMD, extra angles are harmonic in their cosine. For the angle itself, "
                    "set `extraBondsCosAngles off`.");
}

/* As in NAMD, a file that is not named is the one with the coordinates. Where that is not named
 * either, the problem has been noted. */
static void read_columns(struct config *config, struct system *system)
{
    const struct run_settings *run = &config->settings.run;
    const char *fixed = config->fixed_file ? config->fixed_file : config->coordinates;
    const char *anchors = config->anchor_file ? config->anchor_file : config->coordinates;
    const char *constants = config->constant_file ? config->constant_file : config->coordinates;
    const char *coupling = config->coupling_file ? config->coupling_file : config->coordinates;
    if (run->coupling && coupling)
        config_note(config, columns_read_coupling(system, coupling, config->coupling_column));
    if (run->fixed_atoms && fixed)
        config_note(config, columns_read_fixed(system, fixed, config->fixed_column));
    if (run->restraints && anchors && constants)
        config_note(config,
                    columns_read_restraints(system, anchors, constants, config->constant_column));
    if (config->damping_file)
        config_note(config,
                    columns_read_damping(system, config->damping_file, config->damping_column));
    if (config->settings.fixed.steering.on && config->steering_file)
        config_note(config, columns_read_steered(system, config->steering_file));
    if (config->constant_force)
        config_note(config, columns_read_forces(system, config->force_file));
}

/* As in NAMD, the one segment of an Amber system is MAIN. */
static void keep_names(struct topology *topology, struct system *system)
{
    if (topology->labels)
        topology->names = allocate(topology->atom_count, sizeof *topology->names);
    for (int atom = 0; topology->labels && atom < topology->atom_count; atom++) {
        const struct atom_label *label = &topology->labels[atom];
        char name[sizeof label->name + 1] = "";
        memcpy(name, label->name, sizeof label->name);
        name[strcspn(name, " ")] = '\0';
        topology->names[atom] = atom_name_make("MAIN", label->residue_number, name, atom);
    }
    system->names = topology->names;
    topology->names = NULL;
    if (system->names)
        atom_names_sort(system->names, topology->atom_count);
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

static bool resolve(const struct config *config, const struct force_field *field,
                    struct topology *topology, struct system *system)
{
    if (!topology_resolve(topology, field, &config->settings.fixed, system) ||
        (config->amber && !finish_amber(config, field, topology, system)))
        return false;
    return config->lone_pairs || system->lone_pair_count == 0 ||
           config_fail(config, "lonePairs", "lonePairs is off, but %s has %d. Turn it on.",
                       topology->name, system->lone_pair_count);
}

bool load_system(struct config *config, struct system *system)
{
    struct force_field field;
    struct topology topology;
    force_field_init(&field);
    bool has_parameters = read_parameters(config, &field);
    field.geometric_sigma = config->settings.fixed.geometric_sigma;
    const char *name = config->amber ? config->parm_file : config->structure;
    topology_init(&topology, config->demo_atoms ? "--demo" : name);
    *system = (struct system){0};
    topology.keeps_names = config->colvars || config->settings.fixed.tcl_forces;
    config->loaded = config_note(config, read_structure(config, &field, &topology));
    if (config->loaded) {
        if (topology.keeps_names)
            keep_names(&topology, system);
        if (!has_parameters)
            topology_take_atoms(&topology, system);
        bool resolved =
            has_parameters && config_note(config, resolve(config, &field, &topology, system));
        if (config->extra_bonds)
            read_extra_bonds(config, system);
        read_columns(config, system);
        if (resolved)
            system->rigid_count = count_rigid_distances(system);
    }
    topology_free(&topology);
    force_field_free(&field);
    return config_is_sound(config);
}

struct source *load_position_file(const char *path, bool binary, int atom_count)
{
    return (binary ? source_open_binary : source_open_pdb)(path, atom_count, 1);
}

struct source *load_velocity_file(const char *path, bool binary, int atom_count)
{
    return binary ? source_open_binary(path, atom_count, 1 / TIME_UNIT)
                  : source_open_pdb(path, atom_count, 1 / PDB_TIME_UNIT);
}

struct source *load_positions(const struct config *config, int atom_count)
{
    bool binary = config->binary_coordinates;
    if (!binary && config->amber && config->amber_coordinates)
        return source_open_inpcrd(config->amber_coordinates, atom_count);
    const char *path = binary ? config->binary_coordinates : config->coordinates;
    return path ? load_position_file(path, binary, atom_count)
                : source_open_generator(demo_positions, atom_count);
}

struct source *load_velocities(const struct config *config, int atom_count)
{
    bool binary = config->velocity_source == VELOCITIES_BINARY;
    return load_velocity_file(binary ? config->binary_velocities : config->velocities, binary,
                              atom_count);
}
