/* Atoms and the terms between them, as a PSF lists them, before any parameter is looked up. */
#ifndef MD_TOPOLOGY_TOPOLOGY_H
#define MD_TOPOLOGY_TOPOLOGY_H

#include "md/settings.h"
#include "md/topology/force_field.h"

/* So that the tables of pairs stay in a processor's cache, or at least in its memory. */
#define MAX_LJ_TYPES 2048

/* `count` times `width` atoms, numbered from 0. */
struct tuples {
    int width, count;
    int32_t *atoms;
    int32_t *entries; /* each term's in the force field; NULL where its atoms' types choose it */
};

struct topology_atom {
    int32_t type; /* as the force field numbers them */
    double charge, mass;
};

struct topology {
    const char *name; /* for messages */
    int atom_count;
    struct topology_atom *atoms;
    struct tuples bonds, angles, dihedrals, impropers, cmaps;
    struct tuples exclusions; /* beyond those that follow from the bonds */
    int lone_pair_count;
    struct lone_pair *lone_pairs;
    bool keeps_names;
    struct atom_name *names; /* in the order of the atoms */

    /* Amber's. */
    bool lists_exclusions;  /* none follow from the bonds */
    struct tuples pairs_14; /* with the entries of their dihedrals */
    struct atom_label *labels;
};

/* What the configuration says of an Amber system's 1-4 pairs. */
struct pair_keywords {
    struct pair_scale scale;
    bool has_coulomb, has_lj; /* or else that is a default */
};

void topology_init(struct topology *topology, const char *name);
void topology_free(struct topology *topology);

/* For readers. Sets a lone pair's mass to 0, and fails for one that no atom can have. */
bool topology_check_mass(int atom, double *mass);

/* The entry of a bond or an angle in `known`, or -1. */
int topology_entry(const struct topology *topology, const struct tuples *list, int term,
                   const struct table *known);

/* Fills in a zeroed system, apart from what pdb_columns.h adds. Whatever the result, the system
 * must be freed. */
bool topology_resolve(const struct topology *topology, const struct force_field *field,
                      const struct fixed_settings *settings, struct system *system);

/* The steps of topology_resolve(), in their order. */

/* Masses and charges, which need no parameters. */
void topology_take_atoms(const struct topology *topology, struct system *system);

/* Gives each massless atom its hosts: those that the structure lists, or else those of TIP4P. */
bool resolve_lone_pairs(const struct topology *topology, const struct force_field *field,
                        enum water_sites water_model, struct system *system);

/* Hydrogen groups, waters, molecules, exclusions and 1-4 pairs. */
bool resolve_graph(const struct topology *topology, const struct force_field *field,
                   enum exclude_rule rule, struct system *system);

bool resolve_lennard_jones(const struct topology *topology, const struct force_field *field,
                           struct system *system);

/* Bonded terms, and the distances that `rigid` fixes. */
bool resolve_terms(const struct topology *topology, const struct force_field *field,
                   enum rigid_rule rigid, struct system *system);

/* Puts the hydrogen groups of each lone pair and its hosts in a row. */
bool resolve_migration_groups(const char *name, struct system *system);

/* For an Amber system, after topology_resolve(): its 1-4 pairs, each with its own factors. */
bool resolve_pair_scales(const struct topology *topology, const struct force_field *field,
                         const struct pair_keywords *keywords, struct system *system);

#endif
