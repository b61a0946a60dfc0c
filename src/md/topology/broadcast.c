#include "md/topology/broadcast.h"

#include "md/base/collective.h"
#include "md/base/memory.h"

#include <stdlib.h>

/* Returns what the array's pointer becomes. */
typedef void *array_visitor(void *array, size_t bytes, const MPI_Comm *comm);

#define VISIT(array, count) ((array) = visit((array), (size_t)(count) * sizeof *(array), comm))

static void visit_arrays(struct system *system, array_visitor *visit, const MPI_Comm *comm)
{
    int atoms = system->atom_count, pairs = system->lj_type_count * system->lj_type_count;
    VISIT(system->mass, atoms);
    VISIT(system->charge, atoms);
    VISIT(system->lj_type, atoms);
    VISIT(system->flags, atoms);
    VISIT(system->lj, pairs);
    VISIT(system->lj_14, pairs);
    VISIT(system->excluded.first, atoms + 1);
    VISIT(system->excluded.atoms, system->excluded.first ? system->excluded.first[atoms] : 0);

    struct term_list *lists[] = {&system->pairs_14,    &system->bonds,       &system->angles,
                                 &system->dihedrals,   &system->impropers,   &system->cmaps,
                                 &system->rigid_bonds, &system->rigid_angles};
    for (size_t i = 0; i < sizeof lists / sizeof(struct term_list *); i++) {
        VISIT(lists[i]->records, lists[i]->count * (lists[i]->width + 1));
        VISIT(lists[i]->first, atoms + 1);
    }
    VISIT(system->bond_types, system->bond_type_count);
    VISIT(system->angle_types, system->angle_type_count);
    VISIT(system->torsion_types, system->torsion_type_count);
    VISIT(system->cmap_types, system->cmap_type_count);
    VISIT(system->cmap_values, system->cmap_value_count);

    VISIT(system->group_first, system->group_count + 1);
    VISIT(system->group_atoms, atoms);
    VISIT(system->group_of, atoms);
    VISIT(system->rigid_length, atoms);
    VISIT(system->molecule_of, atoms);
    VISIT(system->restraints, system->restraint_count);
    VISIT(system->restraint_of, atoms);
    VISIT(system->damping, atoms);
    VISIT(system->coupling, atoms);
    VISIT(system->constant_forces, atoms);
    VISIT(system->pair_scales, system->pair_scale_count);
    VISIT(system->lone_pairs, system->lone_pair_count);
    VISIT(system->lone_pair_of, atoms);
    VISIT(system->extra_terms, system->extra_count);
    VISIT(system->extra_atom_of, atoms);
    VISIT(system->labels, atoms);
}

/* Off rank 0, `array` is rank 0's pointer, which tells only whether there is an array. */
static void *share_array(void *array, size_t bytes, const MPI_Comm *comm)
{
    const size_t piece = 1 << 30;
    int rank;
    MPI_Comm_rank(*comm, &rank);
    if (array && rank != 0)
        array = allocate(bytes, 1);
    for (size_t done = 0; array && done < bytes; done += piece)
        collective_broadcast((char *)array + done, bytes - done < piece ? bytes - done : piece,
                             MPI_BYTE, 0, *comm);
    return array;
}

static void *free_array(void *array, size_t bytes, const MPI_Comm *comm)
{
    (void)bytes, (void)comm;
    free(array);
    return NULL;
}

void system_broadcast(struct system *system, MPI_Comm comm)
{
    struct atom_name *own_names = system->names;
    collective_broadcast(system, sizeof *system, MPI_BYTE, 0, comm);
    system->names = own_names;
    visit_arrays(system, share_array, &comm);
}

void system_share_constant_forces(struct system *system, MPI_Comm comm)
{
    collective_broadcast(system->constant_forces, 3 * system->atom_count, MPI_DOUBLE, 0, comm);
}

void system_free(struct system *system)
{
    visit_arrays(system, free_array, NULL);
    free(system->names);
    system->names = NULL;
}
