/* The molecular system: everything about the atoms that no step changes, with its parameters
 * resolved. Every rank reads the same copy, and only consForceConfig changes it, between runs.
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
    ATOM_HYDROGEN = 1,  /* light, and bonded to the heavy atom that leads its group */
    ATOM_WATER = 2,     /* one of the three atoms of a water molecule */
    ATOM_FIXED = 4,     /* a lone pair has it if all its hosts do */
    ATOM_LONE_PAIR = 8, /* massless, and a hydrogen group of its own */
    ATOM_FOLLOWER = 16, /* leads a hydrogen group that migrates with the group before it */
    ATOM_STEERED = 32,  /* by SMD */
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

/* What multiplies the energies of a 1-4 pair. */
struct pair_scale {
    double coulomb, lj;
};

/* A massless site whose place follows from its hosts j, k and l:
 *     colinear   j + (local[0] / |j - k| + local[1]) (j - k)
 *     relative   j + local[0] a + local[1] b + local[2] c
 * Here a points from j to k, c lies along (l - k) x a, and b = a x c. A bisector is relative, with
 * the midpoint of k and l in the place of k. */
struct lone_pair {
    enum lone_pair_kind { LONE_PAIR_COLINEAR, LONE_PAIR_RELATIVE, LONE_PAIR_BISECTOR } kind;
    int32_t atom, hosts[3]; /* a colinear one has k twice */
    int32_t offsets[3];     /* from its own place in group_atoms to each host's */
    double local[3];
};

/* A line of an extraBondsFile. */
struct extra_term {
    enum extra_kind {
        EXTRA_BOND,         /* E = k d^2, where d is how far r lies outside [lower, upper] */
        EXTRA_ANGLE,        /* E = k (theta - lower)^2 */
        EXTRA_COSINE_ANGLE, /* E = k (cos theta - cos lower)^2 */
        EXTRA_DIHEDRAL,     /* as a torsion_term whose phase is `lower` */
        EXTRA_IMPROPER,
    } kind;
    int width, multiplicity;
    int32_t atoms[4];
    double k, lower, upper;
};

/* As a PDB record has them. */
struct atom_label {
    char name[4], residue[4]; /* padded with spaces */
    int32_t residue_number;
};

/* As the structure has them. */
struct atom_name {
    char segment[12], name[12];
    int32_t residue, atom;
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
     * listed once, with type 0. Empty unless `exclude scaled1-4`. In an Amber system a pair's type
     * chooses among pair_scales, which stand in for settings.scale_14. */
    struct term_list pairs_14;
    int pair_scale_count;
    struct pair_scale *pair_scales;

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
     * A group's atoms need not be neighbours in the PSF.
     *
     * A lone pair and its hosts must lie in one patch. Their groups therefore stand in a row, and
     * all but the first are followers. Such a row, or any other group, is a migration group. Those
     * are in the order of their parents. */
    int group_count, follower_count;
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

    int steered_count;
    double steered_mass, steered_start[3]; /* the centre of mass in SMDFile */
    double (*constant_forces)[3];          /* on each atom; NULL unless constantForce is on */

    /* From langevinFile, in 1/ps; NULL where langevinDamping applies instead. */
    double *damping;
    double *coupling; /* tCouple's coefficients, in 1/ps */

    int lone_pair_count;
    struct lone_pair *lone_pairs;
    int32_t *lone_pair_of; /* index or -1 for each atom; NULL without lone pairs */

    int extra_count, extra_atom_count;
    struct extra_term *extra_terms;
    int32_t *extra_atom_of; /* numbers the atoms of these terms, and is -1 for others; or NULL */

    struct atom_label *labels; /* NULL unless PDB files may be written with none to copy */
    struct atom_name *names;   /* for atom_names_find(); on rank 0, and only if scripts need them */
};

#define SYSTEM_MAX_GROUP 8
#define SYSTEM_MAX_MIGRATION_GROUP 64

#endif
