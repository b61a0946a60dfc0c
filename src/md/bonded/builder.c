/* Picks out the terms that start in one patch and are this rank's, and packs them into a block. */
#include "md/base/memory.h"
#include "md/bonded/assignment.h"

#include <stdlib.h>
#include <string.h>

#define MAX_WIDTH 8
#define RADIX_BITS 9
#define RADIX (1 << RADIX_BITS)

/* Inlined where the width or the kind of term is a constant. */
#define SPECIALISED static inline __attribute__((always_inline))

union word {
    int32_t site;
    float value;
};

struct builder {
    const struct bonded *bonded;
    struct block *block;
    int32_t *site_of; /* for each local atom, its site in this block plus 1, or 0 */
    bool *patch_used;
    int32_t *leaders; /* the patch's atoms that terms start with */
    struct span {
        int32_t first, end;
    } * spans; /* of their terms in one list */
    size_t leader_capacity, span_capacity;
    struct term_queue {
        size_t count, capacity;
        union word *words; /* each term's sites, then its parameters */
    } queues[TERM_KINDS];
};

struct builder *builder_create(const struct bonded *bonded)
{
    const struct assignment *assignment = bonded->assignment;
    struct builder *builder = allocate(1, sizeof *builder);
    builder->bonded = bonded;
    builder->site_of = allocate(assignment->first_local[assignment->patch_count], sizeof(int32_t));
    builder->patch_used = allocate(assignment->patch_count, sizeof(bool));
    return builder;
}

void builder_destroy(struct builder *builder)
{
    for (int kind = 0; kind < TERM_KINDS; kind++)
        free(builder->queues[kind].words);
    free(builder->spans);
    free(builder->leaders);
    free(builder->patch_used);
    free(builder->site_of);
    free(builder);
}

static bool corner_is_home(const struct assignment *assignment, int width,
                           const int32_t local_atoms[])
{
    int corner[3];
    for (int axis = 0; axis < 3; axis++) {
        int lowest = INT32_MAX, highest = 0;
        for (int i = 0; i < width; i++) {
            int place =
                assignment->patches[assignment->local_atoms[local_atoms[i]].site.patch].place[axis];
            lowest = place < lowest ? place : lowest;
            highest = place > highest ? place : highest;
        }
        /* Across the periodic boundary, the last patch lies below the first. */
        corner[axis] = highest - lowest > 1 ? highest : lowest;
    }
    return assignment->home_at[place_number(assignment->grid, corner)];
}

/* Returns whether a term that starts in `patch` is this rank's, and then its atoms' local indices.
 */
SPECIALISED bool claim(const struct assignment *assignment, int patch, int width,
                       const int32_t *atoms, int32_t local_atoms[])
{
    int32_t local_count = assignment->first_local[assignment->patch_count];
    bool straddles = false;
    for (int i = 0; i < width; i++) {
        local_atoms[i] = assignment->local_of[atoms[i]];
        if (local_atoms[i] >= local_count ||
            assignment->local_atoms[local_atoms[i]].atom != atoms[i])
            return false;
        straddles |= assignment->local_atoms[local_atoms[i]].site.patch != patch;
    }
    return straddles ? corner_is_home(assignment, width, local_atoms)
                     : assignment->patches[patch].home;
}

static bool all_fixed(const struct system *system, int width, const int32_t *atoms)
{
    for (int i = 0; i < width; i++)
        if (!(system->flags[atoms[i]] & ATOM_FIXED))
            return false;
    return true;
}

static int32_t add_site(struct builder *builder, int32_t local)
{
    struct block *block = builder->block;
    struct site site = builder->bonded->assignment->local_atoms[local].site;
    if ((size_t)block->site_count == block->site_capacity)
        block->sites =
            reserve(block->sites, &block->site_capacity, block->site_count + 1, sizeof site);
    block->sites[block->site_count++] = site;
    if (!builder->patch_used[site.patch]) {
        builder->patch_used[site.patch] = true;
        block->patches =
            reserve(block->patches, &block->patch_capacity, block->patch_count + 1, sizeof(int));
        block->patches[block->patch_count++] = site.patch;
    }
    return builder->site_of[local] = block->site_count;
}

SPECIALISED void enqueue(struct builder *builder, enum term_kind kind, const int32_t local_atoms[],
                         const struct term_parameters *parameters)
{
    struct term_shape shape = term_shapes[kind];
    struct term_queue *queue = &builder->queues[kind];
    size_t start = queue->count++ * (shape.sites + shape.parameters);
    if (start + MAX_WIDTH + TERM_MAX_PARAMETERS > queue->capacity)
        queue->words = reserve(queue->words, &queue->capacity,
                               start + MAX_WIDTH + TERM_MAX_PARAMETERS, sizeof *queue->words);
    union word *words = queue->words + start;
    for (int i = 0; i < shape.sites; i++) {
        int32_t site = builder->site_of[local_atoms[i]];
        words[i].site = (site ? site : add_site(builder, local_atoms[i])) - 1;
    }
    memcpy(words + shape.sites, parameters, sizeof *parameters);
}

/* Each Fourier term is a lane of its own. */
SPECIALISED void enqueue_torsion(struct builder *builder, bool improper,
                                 const int32_t local_atoms[], int type)
{
    const struct torsion_type *torsion = &builder->bonded->system->torsion_types[type];
    for (int i = 0; i < torsion->count; i++) {
        const struct term_parameters *parameters =
            &builder->bonded->torsion_parameters[type * TORSION_MAX_TERMS + i];
        if (torsion->terms[i].k == 0)
            continue;
        if (torsion->terms[i].multiplicity != 0)
            enqueue(builder, improper ? TERM_IMPROPER : TERM_DIHEDRAL, local_atoms, parameters);
        else
            enqueue(builder, improper ? TERM_HARMONIC_IMPROPER : TERM_HARMONIC_DIHEDRAL,
                    local_atoms, parameters);
    }
}

SPECIALISED void enqueue_pair(struct builder *builder, const int32_t local_atoms[],
                              const int32_t atoms[], int type)
{
    const struct system *system = builder->bonded->system;
    struct pair_scale scale =
        system->pair_scales ? system->pair_scales[type] : (struct pair_scale){1, 1};
    size_t types = (size_t)system->lj_type[atoms[0]] * system->lj_type_count;
    struct lj_pair lj = system->lj_14[types + system->lj_type[atoms[1]]];
    double coulomb =
        builder->bonded->coulomb_14 * system->charge[atoms[0]] * system->charge[atoms[1]];
    enqueue(builder, TERM_PAIR, local_atoms,
            &(struct term_parameters){{scale.lj * lj.a, scale.lj * lj.b, scale.coulomb * coulomb}});
}

/* In this order a molecule's terms are read from neighbouring addresses. `atoms` has room for twice
 * `count`; returns the half that is sorted. */
static const int32_t *sort_atoms(int count, int32_t *atoms, int limit)
{
    int32_t *spare = atoms + count;
    for (int shift = 0; count > 1 && (int64_t)limit >> shift; shift += RADIX_BITS) {
        int next[RADIX + 1] = {0};
        for (int i = 0; i < count; i++)
            next[(atoms[i] >> shift & (RADIX - 1)) + 1]++;
        for (int digit = 1; digit < RADIX; digit++)
            next[digit] += next[digit - 1];
        for (int i = 0; i < count; i++)
            spare[next[atoms[i] >> shift & (RADIX - 1)]++] = atoms[i];
        int32_t *sorted = spare;
        spare = atoms;
        atoms = sorted;
    }
    return atoms;
}

/* Returns how many of one list's terms start with the leaders and are this rank's. */
SPECIALISED int take_terms(struct builder *builder, int patch, enum list list, int width, int count,
                           const int32_t leaders[])
{
    const struct bonded *bonded = builder->bonded;
    const struct term_list *terms = bonded->assignment->lists[list];
    if (terms->count == 0)
        return 0;
    /* Two loops, so that the first one's cache misses overlap. */
    struct span *spans = builder->spans =
        reserve(builder->spans, &builder->span_capacity, count, sizeof *spans);
    int span_count = 0, taken = 0;
    for (int i = 0; i < count; i++) {
        if (!(bonded->assignment->lists_led[leaders[i]] >> list & 1))
            continue;
        struct span span = {terms->first[leaders[i]], terms->first[leaders[i] + 1]};
        __builtin_prefetch(terms->records + (size_t)span.first * (width + 1));
        bool joins = span_count > 0 && spans[span_count - 1].end == span.first;
        if (joins)
            spans[span_count - 1].end = span.end;
        else
            spans[span_count++] = span;
    }
    for (const struct span *span = spans; span < spans + span_count; span++)
        for (size_t term = span->first; term < (size_t)span->end; term++) {
            const int32_t *record = terms->records + term * (width + 1);
            int32_t local_atoms[MAX_WIDTH] = {0}, type = record[width];
            if (!claim(bonded->assignment, patch, width, record, local_atoms))
                continue;
            taken++;
            if (bonded->assignment->omit_fixed && all_fixed(bonded->system, width, record))
                continue;
            if (list == LIST_BONDS || list == LIST_RIGID_BONDS)
                enqueue(builder, TERM_BOND, local_atoms, &bonded->bond_parameters[type]);
            else if (list == LIST_ANGLES || list == LIST_RIGID_ANGLES)
                enqueue(builder, TERM_ANGLE, local_atoms, &bonded->angle_parameters[type]);
            else if (list == LIST_PAIRS)
                enqueue_pair(builder, local_atoms, record, type);
            else if (list == LIST_CMAPS)
                enqueue(builder, TERM_CMAP, local_atoms, &(struct term_parameters){{1, type}});
            else
                enqueue_torsion(builder, list == LIST_IMPROPERS, local_atoms, type);
        }
    return taken;
}

/* Neighbours in the queue share atoms, and in one batch each would wait for the other's sum of
 * forces. So terms are dealt out to the batches in turn. Returns the end of the rows. */
SPECIALISED union term_row *pack(const struct term_queue *queue, struct term_shape shape,
                                 int batches, union term_row *rows)
{
    int width = shape.sites + shape.parameters;
    for (int batch = 0; batch < batches; batch++, rows += width)
        for (int lane = 0; lane < TERM_LANES; lane++) {
            size_t term = (size_t)lane * batches + batch;
            bool padding = term >= queue->count;
            const union word *words = queue->words + (padding ? (size_t)batch : term) * width;
            for (int i = 0; i < width; i++)
                rows[i].sites[lane] = padding && i >= shape.sites ? 0 : words[i].site;
        }
    return rows;
}

int builder_make_block(struct builder *builder, int patch, unsigned lists)
{
    const struct assignment *assignment = builder->bonded->assignment;
    const struct bonded_patch *source = &assignment->patches[patch];
    struct block *block = builder->block = &builder->bonded->blocks[patch];
    block->site_count = block->patch_count = 0;
    int taken = 0, count = 0;
    builder->leaders = reserve(builder->leaders, &builder->leader_capacity,
                               2 * (size_t)source->slots, sizeof(int32_t));
    for (int slot = 0; slot < source->slots; slot++) {
        int32_t atom = builder->leaders[count] = source->atoms[slot];
        count += atom >= 0 && (assignment->lists_led[atom] & lists);
    }
    const int32_t *leaders =
        sort_atoms(count, builder->leaders, builder->bonded->system->atom_count);
    taken += take_terms(builder, patch, LIST_BONDS, 2, count, leaders);
    taken += take_terms(builder, patch, LIST_ANGLES, 3, count, leaders);
    taken += take_terms(builder, patch, LIST_DIHEDRALS, 4, count, leaders);
    taken += take_terms(builder, patch, LIST_IMPROPERS, 4, count, leaders);
    taken += take_terms(builder, patch, LIST_CMAPS, 8, count, leaders);
    taken += take_terms(builder, patch, LIST_PAIRS, 2, count, leaders);
    if (lists >> LIST_RIGID_BONDS) {
        taken += take_terms(builder, patch, LIST_RIGID_BONDS, 2, count, leaders);
        taken += take_terms(builder, patch, LIST_RIGID_ANGLES, 3, count, leaders);
    }

    size_t row_count = 0;
    for (int kind = 0; kind < TERM_KINDS; kind++) {
        size_t batches = (builder->queues[kind].count + TERM_LANES - 1) / TERM_LANES;
        block->batch_count[kind] = batches;
        row_count += batches * (term_shapes[kind].sites + term_shapes[kind].parameters);
    }
    block->rows = reserve(block->rows, &block->row_capacity, row_count, sizeof *block->rows);
    union term_row *rows = block->rows;
#pragma GCC unroll 8
    for (int kind = 0; kind < TERM_KINDS; kind++) {
        rows = pack(&builder->queues[kind], term_shapes[kind], block->batch_count[kind], rows);
        builder->queues[kind].count = 0;
    }

    for (int i = 0; i < block->site_count; i++) {
        struct site site = block->sites[i];
        builder->site_of[assignment->first_local[site.patch] + site.slot] = 0;
        builder->patch_used[site.patch] = false;
    }
    return taken;
}
