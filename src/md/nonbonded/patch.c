/* A patch's atoms in the kernels' layout. */
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/nonbonded/internal.h"

/* Where empty lanes are, on each axis, in angstrom: beyond any cutoff, yet near enough that no
 * power of the distance is denormal, which would be slow. */
#define FAR_AWAY (-3000.0f)

/* Any move this long renews every list, and the cap keeps an infinite one out of the sum. */
#define LONGEST_MOVE 1000.0f

enum { SPINS_BEFORE_YIELD = 1000 };

struct nonbonded_patch *nonbonded_patch_create(const struct nonbonded *nonbonded)
{
    struct nonbonded_patch *patch = allocate(1, sizeof *patch);
    patch->nonbonded = nonbonded;
    atomic_init(&patch->forces_locked, false);
    nonbonded_patch_set_atoms(patch, 0, NULL, false);
    return patch;
}

static void free_slots(struct nonbonded_patch *patch)
{
    free(patch->clusters);
    free(patch->forces);
    free(patch->types);
    free(patch->atoms);
    free(patch->cluster_types);
    free(patch->fixed_lanes);
    free(patch->boxes);
    free(patch->slot_table);
    free(patch->inside_first);
    free(patch->outside_first);
}

void nonbonded_patch_destroy(struct nonbonded_patch *patch)
{
    if (!patch)
        return;
    free_slots(patch);
    free(patch->inside);
    free(patch->outside);
    free(patch);
}

static void reserve_slots(struct nonbonded_patch *patch, size_t slots, int lanes)
{
    if (slots <= patch->capacity)
        return;
    free_slots(patch);
    slots += slots / 8;
    patch->capacity = slots;
    patch->clusters = allocate(slots * CLUSTER_FIELDS, sizeof *patch->clusters);
    patch->forces = allocate(slots * 3, sizeof *patch->forces);
    patch->types = allocate(slots, sizeof *patch->types);
    patch->atoms = allocate(slots, sizeof *patch->atoms);
    patch->cluster_types = allocate(slots / lanes, sizeof *patch->cluster_types);
    patch->fixed_lanes = allocate(slots / lanes, sizeof *patch->fixed_lanes);
    patch->boxes = allocate((slots / lanes + lanes) * BOX_FIELDS, sizeof *patch->boxes);
    patch->inside_first = allocate(slots + 1, sizeof *patch->inside_first);
    patch->outside_first = allocate(slots + 1, sizeof *patch->outside_first);
    for (patch->slot_table_size = 1; patch->slot_table_size < 4 * slots;)
        patch->slot_table_size *= 2;
    patch->slot_table = allocate(patch->slot_table_size, sizeof *patch->slot_table);
}

/* Where the atom is in the slot table, or else the free place for it. */
static uint16_t *probe(const struct nonbonded_patch *patch, int32_t atom)
{
    size_t place = (uint64_t)((uint32_t)atom * 2654435761U) * patch->slot_table_size >> 32;
    while (patch->slot_table[place] && patch->atoms[patch->slot_table[place] - 1] != atom)
        place = (place + 1) & (patch->slot_table_size - 1);
    return &patch->slot_table[place];
}

int patch_find(const struct nonbonded_patch *patch, int32_t atom)
{
    return *probe(patch, atom) - 1;
}

static void list_partners(struct nonbonded_patch *patch)
{
    const struct partner_list *excluded = &patch->nonbonded->system->excluded;
    memset(patch->slot_table, 0, patch->slot_table_size * sizeof *patch->slot_table);
    size_t partners = 0;
    for (int slot = 0; slot < patch->count; slot++) {
        int32_t atom = patch->atoms[slot];
        *probe(patch, atom) = (uint16_t)(slot + 1);
        partners += excluded->first[atom + 1] - excluded->first[atom];
    }
    patch->inside =
        reserve(patch->inside, &patch->inside_capacity, partners, sizeof *patch->inside);
    patch->outside =
        reserve(patch->outside, &patch->outside_capacity, partners, sizeof *patch->outside);

    int inside = 0, outside = 0;
    for (int slot = 0; slot < patch->count; slot++) {
        int32_t atom = patch->atoms[slot];
        for (int k = excluded->first[atom]; k < excluded->first[atom + 1]; k++) {
            int found = patch_find(patch, excluded->atoms[k]);
            if (found >= 0)
                patch->inside[inside++] = found;
            else
                patch->outside[outside++] = excluded->atoms[k];
        }
        patch->inside_first[slot + 1] = inside;
        patch->outside_first[slot + 1] = outside;
    }
}

static void fill_slot(struct nonbonded_patch *patch, int slot, int32_t atom, int lanes)
{
    const struct nonbonded *nonbonded = patch->nonbonded;
    uint16_t type = nonbonded->system->lj_type[atom];
    float *fields = patch->clusters + slot_position(slot, lanes, CLUSTER_FIELDS);
    fields[FIELD_CHARGE * lanes] =
        (float)(nonbonded->system->charge[atom] * nonbonded->charge_unit);
    fields[FIELD_RADIUS * lanes] = nonbonded->types[type].radius;
    fields[FIELD_DEPTH * lanes] = nonbonded->types[type].depth;
    patch->atoms[slot] = atom;
    patch->types[slot] = type;
    patch->cluster_types[slot / lanes] |= UINT64_C(1) << type % 64;
    patch->all_types |= UINT64_C(1) << type % 64;
    patch->all_irregular |= nonbonded->types[type].irregular;
}

void nonbonded_patch_set_atoms(struct nonbonded_patch *patch, int count, const int32_t *atoms,
                               bool omit_fixed)
{
    int lanes = patch->nonbonded->kernel->lanes;
    patch->count = count;
    patch->cluster_count = (count + lanes - 1) / lanes;
    patch->generation++;
    patch->placed = false;
    patch->travel = 0;
    patch->all_types = patch->all_irregular = 0;

    int slots = (patch->cluster_count + 1) * lanes;
    reserve_slots(patch, slots, lanes);
    memset(patch->forces, 0, sizeof *patch->forces * 3 * slots);
    memset(patch->cluster_types, 0, sizeof *patch->cluster_types * patch->cluster_count);
    for (int slot = 0; slot < count; slot++)
        fill_slot(patch, slot, atoms[slot], lanes);
    memset(patch->fixed_lanes, 0, sizeof *patch->fixed_lanes * patch->cluster_count);
    for (int slot = 0; omit_fixed && slot < count; slot++)
        if (patch->nonbonded->system->flags[atoms[slot]] & ATOM_FIXED)
            patch->fixed_lanes[slot / lanes] |= 1U << slot % lanes;
    for (int slot = count; slot < slots; slot++) {
        float *fields = patch->clusters + slot_position(slot, lanes, CLUSTER_FIELDS);
        for (int field = 0; field < CLUSTER_FIELDS; field++)
            fields[field * lanes] = field <= FIELD_Z ? FAR_AWAY : 0;
        patch->types[slot] = 0;
    }
    list_partners(patch);
}

struct bounds {
    float low[3], high[3];
};

static const struct bounds no_bounds = {{INFINITY, INFINITY, INFINITY},
                                        {-INFINITY, -INFINITY, -INFINITY}};

static inline void widen(struct bounds *bounds, int axis, float low, float high)
{
    bounds->low[axis] = bounds->low[axis] < low ? bounds->low[axis] : low;
    bounds->high[axis] = bounds->high[axis] > high ? bounds->high[axis] : high;
}

void nonbonded_patch_set_coordinates(struct nonbonded_patch *patch, const float *coordinates)
{
    int lanes = patch->nonbonded->kernel->lanes;
    struct bounds all = no_bounds;
    float largest_move2 = 0;
    for (int cluster = 0, slot = 0; cluster < patch->cluster_count; cluster++) {
        float *fields = patch->clusters + (size_t)cluster * CLUSTER_FIELDS * lanes;
        struct bounds own = no_bounds;
        for (int lane = 0; lane < lanes && slot < patch->count; lane++, slot++) {
            float move2 = 0;
#pragma GCC unroll 3
            for (int axis = 0; axis < 3; axis++) {
                float value = coordinates[3 * slot + axis];
                float move = value - fields[axis * lanes + lane];
                move2 += move * move;
                fields[axis * lanes + lane] = value;
                widen(&own, axis, value, value);
            }
            largest_move2 = largest_move2 > move2 ? largest_move2 : move2;
        }
        float *box = patch->boxes + slot_position(cluster, lanes, BOX_FIELDS);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            box[axis * lanes] = (own.high[axis] + own.low[axis]) / 2;
            box[(3 + axis) * lanes] = (own.high[axis] - own.low[axis]) / 2;
            widen(&all, axis, own.low[axis], own.high[axis]);
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        patch->box.centre[axis] = (all.high[axis] + all.low[axis]) / 2;
        patch->box.half[axis] = (all.high[axis] - all.low[axis]) / 2;
    }
    if (patch->placed)
        patch->travel += fminf(sqrtf(largest_move2), LONGEST_MOVE);
    patch->placed = true;
}

void nonbonded_patch_take_forces(struct nonbonded_patch *patch, float *forces)
{
    int lanes = patch->nonbonded->kernel->lanes;
    for (int slot = 0; slot < patch->count; slot++) {
        const float *own = patch->forces + slot_position(slot, lanes, 3);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            forces[3 * slot + axis] += own[axis * lanes];
    }
    memset(patch->forces, 0, sizeof *patch->forces * 3 * lanes * patch->cluster_count);
}

void patch_lock_forces(struct nonbonded_patch *patch)
{
    while (atomic_exchange_explicit(&patch->forces_locked, true, memory_order_acquire))
        for (int spins = 0; atomic_load_explicit(&patch->forces_locked, memory_order_relaxed);)
            if (++spins % SPINS_BEFORE_YIELD == 0)
                sched_yield();
}

void patch_unlock_forces(struct nonbonded_patch *patch)
{
    atomic_store_explicit(&patch->forces_locked, false, memory_order_release);
}
