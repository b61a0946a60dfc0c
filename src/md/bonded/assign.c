/* Records where a rank's atoms are after a migration, and has its blocks built. */
#include "md/base/memory.h"
#include "md/bonded/assignment.h"

#include <stdlib.h>
#include <string.h>

static void find_lists(const struct system *system, const struct term_list *lists[LIST_COUNT])
{
    const struct term_list *all[LIST_COUNT] = {
        &system->bonds, &system->angles,   &system->dihedrals,   &system->impropers,
        &system->cmaps, &system->pairs_14, &system->rigid_bonds, &system->rigid_angles};
    memcpy(lists, all, sizeof all);
}

int64_t bonded_term_total(const struct system *system, bool rigid_terms)
{
    const struct term_list *lists[LIST_COUNT];
    find_lists(system, lists);
    int64_t total = 0;
    for (int list = 0; list < (rigid_terms ? LIST_COUNT : LIST_RIGID_BONDS); list++)
        total += lists[list]->count;
    return total;
}

struct assignment *assignment_create(const struct system *system)
{
    struct assignment *assignment = allocate(1, sizeof *assignment);
    find_lists(system, assignment->lists);
    assignment->local_of = allocate(system->atom_count, sizeof(int32_t));
    assignment->lists_led = allocate(system->atom_count, 1);
    for (int list = 0; list < LIST_COUNT; list++) {
        const struct term_list *terms = assignment->lists[list];
        for (size_t term = 0; term < (size_t)terms->count; term++)
            assignment->lists_led[terms->records[term * (terms->width + 1)]] |= 1 << list;
    }
    return assignment;
}

void assignment_destroy(struct assignment *assignment)
{
    free(assignment->local_atoms);
    free(assignment->first_local);
    free(assignment->home_at);
    free(assignment->lists_led);
    free(assignment->local_of);
    free(assignment);
}

static void lay_out(struct assignment *assignment, const int grid[3], int patch_count,
                    const struct bonded_patch *patches)
{
    memcpy(assignment->grid, grid, sizeof assignment->grid);
    assignment->patch_count = patch_count;
    assignment->patches = patches;
    size_t places = (size_t)grid[0] * grid[1] * grid[2];
    assignment->home_at =
        reserve(assignment->home_at, &assignment->place_capacity, places, sizeof(bool));
    memset(assignment->home_at, 0, places * sizeof(bool));
    assignment->first_local = reserve(assignment->first_local, &assignment->patch_capacity,
                                      patch_count + 1, sizeof(int32_t));
    for (int patch = 0; patch < patch_count; patch++) {
        assignment->home_at[place_number(grid, patches[patch].place)] = patches[patch].home;
        assignment->first_local[patch + 1] = assignment->first_local[patch] + patches[patch].slots;
    }
    assignment->local_atoms =
        reserve(assignment->local_atoms, &assignment->local_capacity,
                assignment->first_local[patch_count], sizeof(struct local_atom));
}

static void index_atoms(struct assignment *assignment, int patch)
{
    for (int slot = 0; slot < assignment->patches[patch].slots; slot++) {
        int32_t atom = assignment->patches[patch].atoms[slot];
        int32_t local = assignment->first_local[patch] + slot;
        assignment->local_atoms[local] = (struct local_atom){atom, {patch, slot}};
        if (atom >= 0)
            assignment->local_of[atom] = local;
    }
}

int64_t bonded_assign(struct bonded *bonded, const int grid[3], int patch_count,
                      const struct bonded_patch *patches, bool rigid_terms, bool omit_fixed)
{
    struct assignment *assignment = bonded->assignment;
    assignment->omit_fixed = omit_fixed;
    lay_out(assignment, grid, patch_count, patches);
    bonded->blocks =
        reserve(bonded->blocks, &bonded->block_capacity, patch_count, sizeof *bonded->blocks);
    unsigned lists = (1U << (rigid_terms ? LIST_COUNT : LIST_RIGID_BONDS)) - 1;

    int64_t taken = 0;
#pragma omp parallel reduction(+ : taken)
    {
        struct builder *builder = builder_create(bonded);
#pragma omp for schedule(static)
        for (int patch = 0; patch < patch_count; patch++)
            index_atoms(assignment, patch);
#pragma omp for schedule(dynamic) nowait
        for (int patch = 0; patch < patch_count; patch++)
            taken += builder_make_block(builder, patch, lists);
        builder_destroy(builder);
    }
    return taken;
}
