/* Where a rank's atoms are after a migration, which assign.c records and builder.c reads. */
#ifndef MD_BONDED_ASSIGNMENT_H
#define MD_BONDED_ASSIGNMENT_H

#include "md/bonded/blocks.h"

enum list {
    LIST_BONDS,
    LIST_ANGLES,
    LIST_DIHEDRALS,
    LIST_IMPROPERS,
    LIST_CMAPS,
    LIST_PAIRS,
    LIST_RIGID_BONDS,
    LIST_RIGID_ANGLES,
    LIST_COUNT,
};

/* An atom in one of the rank's patches. Local indices run through all of them. */
struct local_atom {
    int32_t atom;
    struct site site;
};

struct assignment {
    bool omit_fixed;
    const struct term_list *lists[LIST_COUNT];
    uint8_t *lists_led; /* for each atom, a bit for each list with terms that start with it */
    /* For each atom. Old entries are never cleared: one counts if its local atom names the atom. */
    int32_t *local_of;

    int grid[3], patch_count;
    const struct bonded_patch *patches;
    bool *home_at; /* for each place in the grid */
    int32_t *first_local;
    struct local_atom *local_atoms;
    size_t place_capacity, patch_capacity, local_capacity;
};

static inline size_t place_number(const int grid[3], const int place[3])
{
    return ((size_t)place[0] * grid[1] + place[1]) * grid[2] + place[2];
}

/* One thread's scratch memory, for the present patches. */
struct builder *builder_create(const struct bonded *bonded);
void builder_destroy(struct builder *builder);

/* Builds a patch's block from the lists whose bits are set. Returns how many terms it took. */
int builder_make_block(struct builder *builder, int patch, unsigned lists);

#endif
