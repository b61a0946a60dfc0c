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
    assignment->seat_of = allocate(system->atom_count, sizeof(int32_t));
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
    free(assignment->seats);
    free(assignment->first_seat);
    free(assignment->home_at);
    free(assignment->lists_led);
    free(assignment->seat_of);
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
    assignment->first_seat = reserve(assignment->first_seat, &assignment->patch_capacity,
                                     patch_count + 1, sizeof(int32_t));
    for (int patch = 0; patch < patch_count; patch++) {
        assignment->home_at[place_number(grid, patches[patch].place)] = patches[patch].home;
        assignment->first_seat[patch + 1] = assignment->first_seat[patch] + patches[patch].slots;
    }
    assignment->seats = reserve(assignment->seats, &assignment->seat_capacity,
                                assignment->first_seat[patch_count], sizeof(struct seat));
}

static void seat_atoms(struct assignment *assignment, int patch)
{
    for (int slot = 0; slot < assignment->patches[patch].slots; slot++) {
        int32_t atom = assignment->patches[patch].atoms[slot];
        int32_t seat = assignment->first_seat[patch] + slot;
        assignment->seats[seat] = (struct seat){atom, {patch, slot}};
        if (atom >= 0)
            assignment->seat_of[atom] = seat;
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
        struct draft *draft = draft_create(bonded);
#pragma omp for schedule(static)
        for (int patch = 0; patch < patch_count; patch++)
            seat_atoms(assignment, patch);
#pragma omp for schedule(dynamic) nowait
        for (int patch = 0; patch < patch_count; patch++)
            taken += draft_block(draft, patch, lists);
        draft_destroy(draft);
    }
    return taken;
}
