/* The device's kernels, in the part of C that CUDA and OpenCL 1.2 share.
 *
 * A work-group finds the neighbours of its atoms and sums their forces. So each pair is computed
 * twice, once from each side. In return nothing is accumulated across work-groups: there are no
 * atomic sums and no buffers to clear, the result does not depend on scheduling, and a patch is
 * complete, and can go to the host, as soon as its own groups are. The neighbours are found anew in
 * each step, so there is no list buffer and the host does no search. */

/* OpenCL gets these files joined in front of this one. */
#ifdef __CUDACC__
#include "md/gpu/layout.h"
#include "md/nonbonded/potential.h"

#include "md/gpu/dialect.cl"
#include "md/gpu/pairs.cl"
#endif

#define ARRAY(type, buffer, name) ((GLOBAL type *)((buffer) + layout.name))

/* Neighbours wait here until there are enough to keep every thread busy. */
#define QUEUE_LENGTH 128

/* Beyond any cutoff, in angstrom. */
#define FAR_AWAY 1e6f

struct shared_memory {
    float4 neighbours[QUEUE_LENGTH]; /* x y z q, in the frame of the group's patch */
    int2 tags[QUEUE_LENGTH];         /* atom and type */
    float totals[3 + GROUP_SUMS][TILE_ATOMS];
    unsigned votes;
};

/* A thread's atom. The TILE_GROUPS threads that have the same atom share out its neighbours. */
struct own_atom {
    float4 position;
    int atom;
    int omitted;                        /* it has no pair with a type that shares this bit */
    GLOBAL const float2 *lennard_jones; /* by the other atom's type */

    /* The atom and its excluded partners are all within lowest + [0, span]. The first 64 of those
     * numbers have a bit in the window. */
    int lowest;
    unsigned span;
    bits64 window;
    GLOBAL const int *partners;
    int partner_count;

    float totals[3 + GROUP_SUMS]; /* the force, then the sums */
};

/* The box around the slots' atoms; a box that nothing is near if they are all empty. */
FUNCTION void bound(LOCAL const float4 *positions, LOCAL const int2 *tags, int count,
                    float4 *centre, float4 *half_width)
{
    float4 low = positions[0], high = low;
    for (int k = 1; k < count && tags[k].x >= 0; k++) {
        float4 p = positions[k];
        low = FLOAT4(fmin(low.x, p.x), fmin(low.y, p.y), fmin(low.z, p.z), 0.0f);
        high = FLOAT4(fmax(high.x, p.x), fmax(high.y, p.y), fmax(high.z, p.z), 0.0f);
    }
    float reach = tags[0].x >= 0 ? 0.0f : -FAR_AWAY;
    *centre = FLOAT4((high.x + low.x) / 2, (high.y + low.y) / 2, (high.z + low.z) / 2, 0.0f);
    *half_width =
        FLOAT4((high.x - low.x) / 2 + reach, (high.y - low.y) / 2, (high.z - low.z) / 2, 0.0f);
}

/* The square of the gap between two boxes. */
FUNCTION float gap2(float4 centre, float4 half_width, float4 other_centre, float4 other_half_width)
{
    float x = fmax(fabs(centre.x - other_centre.x) - half_width.x - other_half_width.x, 0.0f);
    float y = fmax(fabs(centre.y - other_centre.y) - half_width.y - other_half_width.y, 0.0f);
    float z = fmax(fabs(centre.z - other_centre.z) - half_width.z - other_half_width.z, 0.0f);
    return x * x + y * y + z * z;
}

FUNCTION float4 shifted(float4 position, float4 shift)
{
    return FLOAT4(position.x + shift.x, position.y + shift.y, position.z + shift.z, position.w);
}

/* One work-group for each tile: joins the coordinates with the charges and types, and bounds them.
 */
KERNEL void pack(struct device_layout layout, GLOBAL const int *system, GLOBAL const int *plan,
                 GLOBAL const float *input, GLOBAL float *scratch)
{
    SHARED float4 positions[TILE_ATOMS];
    SHARED int2 tags[TILE_ATOMS];
    int tile = WORK_GROUP, slot = tile * TILE_ATOMS + LANE;
    int2 tag;
    tag.x = ARRAY(const int, plan, atoms)[slot];
    tag.y = 0;
    float4 position = FLOAT4(FAR_AWAY, FAR_AWAY, FAR_AWAY, 0.0f);
    if (tag.x >= 0) {
        tag.y = ARRAY(const int, system, types)[tag.x];
        position = FLOAT4(input[3 * slot], input[3 * slot + 1], input[3 * slot + 2],
                          ARRAY(const float, system, charges)[tag.x]);
    }
    ((GLOBAL float4 *)scratch)[slot] = positions[LANE] = position;
    ARRAY(int2, scratch, tags)[slot] = tags[LANE] = tag;
    SYNCHRONISE();
    if (LANE == 0) {
        float4 centre, half_width;
        bound(positions, tags, TILE_ATOMS, &centre, &half_width);
        ARRAY(float4, scratch, boxes)[2 * tile] = centre;
        ARRAY(float4, scratch, boxes)[2 * tile + 1] = half_width;
        ARRAY(int, scratch, groups_done)[ARRAY(const int, plan, tile_patches)[tile]] = 0;
    }
}

FUNCTION void load_exclusions(struct own_atom *own, GLOBAL const int *first,
                              GLOBAL const int *exclusions)
{
    int atom = max(own->atom, 0), highest = atom;
    own->partners = exclusions + first[atom];
    own->partner_count = first[atom + 1] - first[atom];
    own->lowest = atom;
    if (own->partner_count > 0) {
        own->lowest = min(atom, own->partners[0]);
        highest = max(atom, own->partners[own->partner_count - 1]);
    }
    own->span = highest - own->lowest;
    own->window = 0;
    for (int k = -1; k < own->partner_count; k++) {
        int bit = (k < 0 ? atom : own->partners[k]) - own->lowest;
        if (bit < 64)
            own->window |= (bits64)1 << bit;
    }
}

FUNCTION bool is_excluded(const struct own_atom *own, int other)
{
    unsigned bit = other - own->lowest;
    if (bit > own->span)
        return false;
    if (bit < 64)
        return own->window >> bit & 1;
    bool found = other == own->atom;
#pragma unroll 1
    for (int k = 0; k < own->partner_count; k++)
        found |= own->partners[k] == other;
    return found;
}

FUNCTION void interact(const struct potential *potential, bool with_sums, int degree,
                       bool force_switching, LOCAL const struct shared_memory *shared_memory, int count,
                       struct own_atom *own)
{
#pragma unroll 2
    for (int k = LANE / GROUP_ATOMS; k < count; k += TILE_GROUPS) {
        float4 other = shared_memory->neighbours[k];
        int2 tag = shared_memory->tags[k];
        float2 factors = own->lennard_jones[tag.y & ~TYPE_FIXED];
        float x = own->position.x - other.x, y = own->position.y - other.y;
        float z = own->position.z - other.z, r2 = x * x + y * y + z * z;
        if (r2 >= potential->cutoff2 || (tag.y & own->omitted))
            continue;
        float inverse = is_excluded(own, tag.x) ? 0.0f : INVERSE_ROOT(r2);
        float charges = own->position.w * other.w;
        float2 electric = coulomb(potential, degree, r2, inverse);
        float2 dispersive = lennard_jones(potential, force_switching, factors, r2, inverse);
        float force = charges * electric.x + dispersive.x;
        own->totals[0] += force * x;
        own->totals[1] += force * y;
        own->totals[2] += force * z;
        if (with_sums && tag.x != own->atom) {
            own->totals[3] += charges * electric.y;
            own->totals[4] += dispersive.y;
            own->totals[5] += force * x * x;
            own->totals[6] += force * y * y;
            own->totals[7] += force * z * z;
            own->totals[8] += force * x * y;
            own->totals[9] += force * x * z;
            own->totals[10] += force * y * z;
        }
    }
}

/* Each call with constants becomes a loop of its own, with no test left inside. OpenCL compiles
 * when the run starts, and is told the one that it needs. */
FUNCTION void empty_queue(const struct potential *potential, bool with_sums,
                          LOCAL const struct shared_memory *shared_memory, int count, struct own_atom *own)
{
    if (own->atom < 0)
        return;
#ifdef __CUDACC__
    bool force_switching = potential->force_switching;
    if (potential->ewald_degree == EWALD_LOW_DEGREE && !force_switching)
        interact(potential, with_sums, EWALD_LOW_DEGREE, false, shared_memory, count, own);
    else if (potential->ewald_degree == EWALD_LOW_DEGREE)
        interact(potential, with_sums, EWALD_LOW_DEGREE, true, shared_memory, count, own);
    else if (potential->ewald_degree == EWALD_HIGH_DEGREE)
        interact(potential, with_sums, EWALD_HIGH_DEGREE, force_switching, shared_memory, count, own);
    else
        interact(potential, with_sums, 0, force_switching, shared_memory, count, own);
#else
    interact(potential, with_sums, EWALD_DEGREE, FORCE_SWITCHING, shared_memory, count, own);
#endif
}

FUNCTION void write_output(LOCAL struct shared_memory *shared_memory, const struct own_atom *own,
                           bool with_sums, int group, GLOBAL float *output)
{
#pragma unroll
    for (int k = 0; k < (with_sums ? 3 + GROUP_SUMS : 3); k++)
        shared_memory->totals[k][LANE] = own->totals[k];
    SYNCHRONISE();
    GLOBAL float *tile = output + (size_t)(group / TILE_GROUPS) * TILE_OUTPUT;
    for (int k = LANE; k < 3 * GROUP_ATOMS; k += TILE_ATOMS) {
        float force = 0;
        for (int lane = k / 3; lane < TILE_ATOMS; lane += GROUP_ATOMS)
            force += shared_memory->totals[k % 3][lane];
        tile[group % TILE_GROUPS * 3 * GROUP_ATOMS + k] = force;
    }
    if (with_sums && LANE < GROUP_SUMS) {
        float sum = 0;
        for (int lane = 0; lane < TILE_ATOMS; lane++)
            sum += shared_memory->totals[3 + LANE][lane];
        /* The other side of each pair counts it too. */
        tile[3 * TILE_ATOMS + group % TILE_GROUPS * GROUP_SUMS + LANE] = sum / 2;
    }
}

/* The search has two levels, each with one candidate for each thread: the tiles of a link whose
 * boxes are within the cutoff of the group's box, then the atoms of such a tile that are. */
struct reach {
    float4 centre, half_width;
    float cutoff2;
};

/* How far the search has come. It is the same in all threads. */
struct walk {
    int link, link_end; /* the links not yet begun */
    int base, end;      /* the present link's tiles not yet looked at */
    unsigned tiles;     /* among the TILE_ATOMS before base, those near and not yet opened */
    float4 shift;
};

FUNCTION bool walk_is_over(const struct walk *walk)
{
    return !walk->tiles && walk->base >= walk->end && walk->link == walk->link_end;
}

FUNCTION void find_tiles(struct device_layout layout, GLOBAL const int *plan,
                         GLOBAL const float *input, GLOBAL const float *scratch,
                         const struct reach *reach, LOCAL struct shared_memory *shared_memory,
                         struct walk *walk)
{
    if (walk->base >= walk->end) {
        struct device_link link = ARRAY(const struct device_link, plan, links)[walk->link];
        walk->shift = ARRAY(const float4, input, shifts)[walk->link++];
        walk->base = link.first_tile;
        walk->end = link.first_tile + link.tile_count;
    }
    int tile = walk->base + LANE;
    GLOBAL const float4 *box = ARRAY(const float4, scratch, boxes) + 2 * tile;
    bool near = tile < walk->end && gap2(reach->centre, reach->half_width,
                                         shifted(box[0], walk->shift), box[1]) < reach->cutoff2;
    walk->tiles = vote(&shared_memory->votes, near);
    walk->base += TILE_ATOMS;
}

/* Each thread offers one atom. Returns how many of them were near, and so joined the queue. */
FUNCTION int enqueue(float4 position, int2 tag, const struct reach *reach,
                     LOCAL struct shared_memory *shared_memory, int queued)
{
    float4 point = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
    bool near =
        tag.x >= 0 && gap2(reach->centre, reach->half_width, position, point) < reach->cutoff2;
    unsigned atoms = vote(&shared_memory->votes, near);
    if (near) {
        int place = queued + COUNT_BITS(atoms & ((1U << LANE) - 1));
        shared_memory->neighbours[place] = position;
        shared_memory->tags[place] = tag;
    }
    return COUNT_BITS(atoms);
}

FUNCTION void compute_group(struct device_layout layout, const struct potential *potential,
                            bool with_sums, GLOBAL const int *system, GLOBAL const int *plan,
                            GLOBAL const float *input, GLOBAL float *scratch, GLOBAL float *output,
                            GLOBAL int *flags, LOCAL struct shared_memory *shared_memory)
{
    GLOBAL const float4 *positions = (GLOBAL const float4 *)scratch;
    GLOBAL const int2 *tags = ARRAY(const int2, scratch, tags);
    int group = layout.first_group + WORK_GROUP, slot = group * GROUP_ATOMS + LANE % GROUP_ATOMS;
    int patch_index = ARRAY(const int, plan, tile_patches)[group / TILE_GROUPS];
    struct device_patch patch = ARRAY(const struct device_patch, plan, patches)[patch_index];

    struct own_atom own;
    int2 own_tag = tags[slot];
    own.position = positions[slot];
    own.atom = own_tag.x;
    own.omitted = own_tag.y & layout.omitted;
    own.lennard_jones =
        ARRAY(const float2, system, lennard_jones) + (own_tag.y & ~TYPE_FIXED) * layout.type_count;
    load_exclusions(&own, ARRAY(const int, system, exclusion_first),
                    ARRAY(const int, system, exclusions));
#pragma unroll
    for (int k = 0; k < 3 + GROUP_SUMS; k++)
        own.totals[k] = 0;

    struct reach reach;
    reach.cutoff2 = potential->cutoff2;
    shared_memory->neighbours[LANE] = own.position;
    shared_memory->tags[LANE] = own_tag;
    SYNCHRONISE();
    bound(shared_memory->neighbours, shared_memory->tags, GROUP_ATOMS, &reach.centre, &reach.half_width);
    SYNCHRONISE();

    struct walk walk = {patch.first_link,
                        patch.first_link + patch.link_count,
                        0,
                        0,
                        0,
                        FLOAT4(0.0f, 0.0f, 0.0f, 0.0f)};
    while (!walk_is_over(&walk)) {
        int queued = 0;
        while (queued <= QUEUE_LENGTH - TILE_ATOMS && !walk_is_over(&walk)) {
            if (!walk.tiles) {
                find_tiles(layout, plan, input, scratch, &reach, shared_memory, &walk);
                continue;
            }
            int tile = walk.base - TILE_ATOMS + COUNT_BITS(~walk.tiles & (walk.tiles - 1));
            int other = tile * TILE_ATOMS + LANE;
            walk.tiles &= walk.tiles - 1;
            queued += enqueue(shifted(positions[other], walk.shift), tags[other], &reach, shared_memory,
                              queued);
        }
        SYNCHRONISE();
        empty_queue(potential, with_sums, shared_memory, queued, &own);
        SYNCHRONISE();
    }
    write_output(shared_memory, &own, with_sums, group, output);
    announce(ARRAY(int, scratch, groups_done) + patch_index, patch.tile_count * TILE_GROUPS,
             flags + patch_index, layout.step);
}

KERNEL void forces(struct device_layout layout, GLOBAL const int *system, GLOBAL const int *plan,
                   GLOBAL const float *input, GLOBAL float *scratch, GLOBAL float *output,
                   GLOBAL int *flags, struct potential potential)
{
    SHARED struct shared_memory shared_memory;
    compute_group(layout, &potential, false, system, plan, input, scratch, output, flags, &shared_memory);
}

KERNEL void forces_and_sums(struct device_layout layout, GLOBAL const int *system,
                            GLOBAL const int *plan, GLOBAL const float *input,
                            GLOBAL float *scratch, GLOBAL float *output, GLOBAL int *flags,
                            struct potential potential)
{
    SHARED struct shared_memory shared_memory;
    compute_group(layout, &potential, true, system, plan, input, scratch, output, flags, &shared_memory);
}
