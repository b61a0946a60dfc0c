/* The molecular system: everything about the atoms that no step changes, with its parameters
 * resolved. Every rank reads the same copy, and nobody writes to it once it is built.
 *
 * Atoms are numbered from 0 in the order of the PSF. Units are kcal/mol, angstrom, radian, amu and
 * the elementary charge. */
#ifndef MD_SYSTEM_H
#define MD_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>

/* So that an int32_t can count the terms and exclusions of all atoms. */
#define SYSTEM_MAX_ATOMS 100000000

enum atom_flag {
    ATOM_HYDROGEN = 1, /* light, and bonded to the heavy atom that leads its group */
    ATOM_WATER = 2,    /* one of the three atoms of a water molecule */
    ATOM_FIXED = 4,
};

/* E = a / r^12 - b / r^6, with NBFIX applied. */
struct lj_pair {
    double a, b;
};

/* E = k (r - length)^2 */
struct bond_type {
    double k, length;
};

/* E = k (theta - angle)^2 + urey_k (r13 - urey_length)^2. Both count as ANGLE. */
struct angle_type {
    double k, angle;
    double urey_k, urey_length; /* urey_k is 0 without a Urey-Bradley term */
};

/* E = k (1 + cos(multiplicity phi - phase)), or, for multiplicity 0, E = k (phi - phase)^2 with the
 * difference brought into [-pi, pi]. Dihedrals and impropers may each use both forms. */
struct torsion_term {
    double k, phase;
    int multiplicity;
};

#define TORSION_MAX_TERMS 8

struct torsion_type {
    int count;
    struct torsion_term terms[TORSION_MAX_TERMS];
};

/* cmap_values[first + i * size + j] is E at phi = -pi + 2 pi i / size, psi = -pi + 2 pi j / size.
 */
struct cmap_type {
    int size, first;
};

/* Terms of one kind, sorted by their first atom, so that whoever holds an atom finds its terms
 * without a search. Term t is the record of width + 1 numbers at records[t * (width + 1)]: its
 * atoms, then its type. Those that start with atom i are first[i] <= t < first[i + 1].
 * Both arrays are NULL if count is 0. */
struct term_list {
    int width, count;
    int32_t *records;
    int32_t *first;
};

/* The partners of atom i are atoms[first[i]] up to atoms[first[i + 1]], in ascending order. A pair
 * is listed under both of its atoms. */
struct partner_list {
    int32_t *first;
    int32_t *atoms;
};

/* E = constraint_scaling k |position - anchor|^constraint_exponent, over the selected axes and by
 * the nearest image (see settings.h). It counts as BOUNDARY. */
struct restraint {
    int32_t atom;
    double k, anchor[3];
};

struct system {
    int atom_count;
    double *mass;
    double *charge;
    uint16_t *lj_type;
    uint8_t *flags; /* of enum atom_flag */
    double total_mass, total_charge;

    /* Only the types in use, and those with equal parameters merged. The pair of types s and t is
     * at [s * lj_type_count + t]. */
    int lj_type_count;
    struct lj_pair *lj;
    struct lj_pair *lj_14;

    /* Pairs that the nonbonded kernels leave out. It includes every pair of pairs_14. */
    struct partner_list excluded;
    /* Pairs that interact through lj_14, with their Coulomb term times settings.scale_14. Each is
     * listed once, with type 0. Empty unless `exclude scaled1-4`. */
    struct term_list pairs_14;

    /* Terms whose force constants are all 0 are left out. */
    struct term_list bonds;     /* width 2 */
    struct term_list angles;    /* width 3, the apex in the middle */
    struct term_list dihedrals; /* width 4, into torsion_types */
    struct term_list impropers; /* width 4, into torsion_types */
    struct term_list cmaps;     /* width 8: the atoms of phi, then those of psi */
    /* Terms that rigidBonds holds at their minimum. They are not in the lists above, and matter
     * only to a minimiser that lets go of the constraints. */
    struct term_list rigid_bonds, rigid_angles;

    int bond_type_count, angle_type_count, torsion_type_count, cmap_type_count, cmap_value_count;
    struct bond_type *bond_types;
    struct angle_type *angle_types;
    struct torsion_type *torsion_types;
    struct cmap_type *cmap_types;
    double *cmap_values;

    /* A hydrogen group is an atom and the hydrogens bonded to it; every atom is in exactly one.
     * Group g is group_atoms[group_first[g]] up to group_atoms[group_first[g + 1]], parent first.
     * Groups are in the order of their parents. A group's atoms need not be neighbours in the PSF.
     */
    int group_count;
    int largest_group; /* in atoms; at most SYSTEM_MAX_GROUP */
    int32_t *group_first;
    int32_t *group_atoms;
    int32_t *group_of;

    /* NULL with `rigidBonds none`. For a hydrogen, its fixed distance from its parent; for the
     * oxygen of a rigid water, the distance between its hydrogens; otherwise 0. */
    double *rigid_length;
    int rigid_count; /* constrained distances with at least one atom that is free to move */
    int water_count;

    /* Molecules are the connected parts of the bond graph. This is the lowest atom of each atom's
     * molecule. */
    int32_t *molecule_of;

    int fixed_count;
    int restraint_count;
    struct restraint *restraints; /* in the order of their atoms */
    int32_t *restraint_of;        /* index or -1 for each atom; NULL without restraints */

    /* From langevinFile, in 1/ps; NULL where langevinDamping applies instead. */
    double *damping;
};

#define SYSTEM_MAX_GROUP 8

#endif
