/* Atoms and the terms between them, as a PSF lists them, before any parameter is looked up. */
#ifndef MD_TOPOLOGY_TOPOLOGY_H
#define MD_TOPOLOGY_TOPOLOGY_H

#include "md/settings.h"
#include "md/topology/force_field.h"

/* `count` times `width` atoms, numbered from 0. */
struct tuples {
    int width, count;
    int32_t *atoms;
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
};

void topology_init(struct topology *topology, const char *name);
void topology_free(struct topology *topology);

/* Fills in a zeroed system, apart from what pdb_columns.h adds. Whatever the result, the system
 * must be freed. */
bool topology_resolve(const struct topology *topology, const struct force_field *field,
                      const struct fixed_settings *settings, struct system *system);

/* The steps of topology_resolve(), in their order. */

/* Hydrogen groups, waters, molecules, exclusions and 1-4 pairs. */
bool resolve_graph(const struct topology *topology, const struct force_field *field,
                   enum exclude_rule rule, struct system *system);

bool resolve_lennard_jones(const struct topology *topology, const struct force_field *field,
                           struct system *system);

/* Bonded terms, and the distances that `rigid` fixes. */
bool resolve_terms(const struct topology *topology, const struct force_field *field,
                   enum rigid_rule rigid, struct system *system);

#endif
