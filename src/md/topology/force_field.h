/* Parameters by atom type, as the files give them, in the units of system.h. Which of several
 * entries counts follows NAMD. */
#ifndef MD_TOPOLOGY_FORCE_FIELD_H
#define MD_TOPOLOGY_FORCE_FIELD_H

#include "md/base/units.h"
#include "md/io/text.h"
#include "md/system.h"
#include "md/topology/table.h"

#include <math.h>

/* The number of the type X, which matches any other in a torsion. */
#define TYPE_WILDCARD 0

struct lj_atom {
    double depth, radius; /* epsilon and Rmin / 2 */
    double depth_14, radius_14;
};

struct lj_fix {
    struct lj_pair plain, one_four;
    int32_t first_type; /* of the two, as its line has them */
};

struct cmap_grid {
    int size;
    double *values;
};

struct force_field {
    struct table names;     /* numbers the types */
    struct table codes;     /* from the number on a MASS line to an int type */
    struct table bonds;     /* of struct bond_type */
    struct table angles;    /* of struct angle_type */
    struct table dihedrals; /* of struct torsion_type */
    struct table impropers; /* of struct torsion_type */
    struct table cmaps;     /* of struct cmap_grid */
    struct table lj;        /* of struct lj_atom */
    struct table lj_fixes;  /* of struct lj_fix */
    /* X-PLOR's rule: the repeats of a torsion in the PSF say how many Fourier terms count. */
    bool terms_by_repeats;
    bool geometric_sigma; /* radii combine by their geometric mean */
    /* Amber's divisors of the 1-4 Coulomb and Lennard-Jones terms, for each dihedral; or NULL. */
    double *scee, *scnb;
};

void force_field_init(struct force_field *field);
void force_field_free(struct force_field *field);

/* The number of a type, whatever its letter case. Only the first 31 characters count. */
int force_field_type(struct force_field *field, const char *name);
const char *force_field_type_name(const struct force_field *field, int type);

/* The key of a chain of types. Up to four are the same chain read from either end. */
union key force_field_key(const int32_t *types, int count);

/* The value for the `count` types named by `words`, which is added if it is new. */
void *force_field_entry(struct force_field *field, struct table *table, char *const *words,
                        int count);

/* The entry for exactly these types, or else the first with wildcards that fits them, or -1. Each
 * half of a CMAP may be read from either end. */
int force_field_match_torsion(const struct table *table, const int32_t types[4]);
int force_field_match_cmap(const struct table *table, const int32_t types[8]);

/* The type whose nonbonded entry serves `type`: itself, one such as H* that fits it, or -1. */
int force_field_match_lj(const struct force_field *field, int32_t type);

/* For the type at word `first`. With a negative depth the line is ignored, after a warning. */
void force_field_add_lj(struct force_field *field, const struct text *text, int first,
                        struct lj_atom atom);

/* For the two types from word `first` on. It replaces an earlier NBFIX only if that has them in the
 * same order. */
void force_field_add_nbfix(struct force_field *field, const struct text *text, int first,
                           struct lj_pair plain, struct lj_pair one_four);

/* Reads force constant, multiplicity and phase from word `first` on, as the torsion's next term. A
 * term of the same multiplicity is replaced if `replace` is set. */
bool force_field_read_term(struct text *text, int first, struct torsion_type *torsion,
                           bool replace);

/* E = depth ((minimum / r)^12 - 2 (minimum / r)^6) */
struct lj_pair lj_from_well(double depth, double minimum);

#endif
