/* Prepares the parameters and the cell for the kernels, and runs them on a block. */
#include "md/bonded/bonded.h"

#include "md/base/memory.h"
#include "md/base/units.h"
#include "md/bonded/blocks.h"
#include "md/lanes/choice.h"

#include <stdlib.h>

/* The period in angstrom that fixed-point positions have along an axis that is not periodic. It is
 * far beyond any term's reach, and leaves a resolution of 6e-8 angstrom. */
#define OPEN_AXIS_PERIOD 256.0

static struct pair_rule make_pair_rule(const struct fixed_settings *settings)
{
    double cutoff = settings->cutoff, on = settings->switching ? settings->switch_distance : cutoff;
    struct pair_rule rule = {.force_switching = settings->force_switching && on < cutoff,
                             .shifted_coulomb = settings->shifted_coulomb,
                             .cutoff_square = cutoff * cutoff,
                             .switch_square = on * on};
    if (on < cutoff)
        rule.switch_scale = pow(cutoff * cutoff - on * on, -3);
    for (int i = 0; i < 2 && rule.force_switching; i++) {
        double power = i == 0 ? 6 : 3;
        rule.outer_scale[i] = 1 / (1 - pow(on / cutoff, power));
        rule.outer_shift[i] = pow(cutoff, -power);
        rule.inner_shift[i] = pow(cutoff * on, -power);
    }
    return rule;
}

static void tabulate_torsions(struct bonded *bonded)
{
    const struct system *system = bonded->system;
    bonded->torsion_parameters = allocate((size_t)system->torsion_type_count * TORSION_MAX_TERMS,
                                          sizeof(struct term_parameters));
    for (int type = 0; type < system->torsion_type_count; type++)
        for (int i = 0; i < system->torsion_types[type].count; i++) {
            const struct torsion_term *term = &system->torsion_types[type].terms[i];
            int multiplicity = abs(term->multiplicity);
            double phase = term->multiplicity < 0 ? -term->phase : term->phase;
            bonded->torsion_parameters[type * TORSION_MAX_TERMS + i] =
                (struct term_parameters){{term->k, cos(phase), sin(phase), multiplicity}};
            while (multiplicity >> bonded->context.multiplicity_bits)
                bonded->context.multiplicity_bits++;
        }
}

struct bonded *bonded_create(const struct system *system, const struct fixed_settings *settings)
{
    struct bonded *bonded = allocate(1, sizeof *bonded);
    bonded->system = system;
    bonded->kernels = LANES_CHOOSE(bonded_kernels);
    bonded->context.pairs = make_pair_rule(settings);
    bonded->context.cmap_types = system->cmap_types;
    bonded->context.cmap_squares = cmap_fit(system);
    bonded->coulomb_14 =
        COULOMB * (system->pair_scales ? 1 : settings->scale_14) / settings->dielectric;
    bonded->assignment = assignment_create(system);

    bonded->bond_parameters = allocate(system->bond_type_count, sizeof(struct term_parameters));
    for (int i = 0; i < system->bond_type_count; i++) {
        const struct bond_type *type = &system->bond_types[i];
        bonded->bond_parameters[i] = (struct term_parameters){{type->k, type->length}};
    }
    bonded->angle_parameters = allocate(system->angle_type_count, sizeof(struct term_parameters));
    for (int i = 0; i < system->angle_type_count; i++) {
        const struct angle_type *type = &system->angle_types[i];
        bonded->angle_parameters[i] = (struct term_parameters){
            {type->k, cos(type->angle), sin(type->angle), type->urey_k, type->urey_length}};
    }
    tabulate_torsions(bonded);
    return bonded;
}

void bonded_destroy(struct bonded *bonded)
{
    if (!bonded)
        return;
    for (size_t i = 0; i < bonded->block_capacity; i++) {
        free(bonded->blocks[i].sites);
        free(bonded->blocks[i].patches);
        free(bonded->blocks[i].rows);
    }
    free(bonded->blocks);
    free(bonded->torsion_parameters);
    free(bonded->angle_parameters);
    free(bonded->bond_parameters);
    assignment_destroy(bonded->assignment);
    free(bonded->context.cmap_squares);
    free(bonded);
}

void bonded_set_cell(struct bonded *bonded, const struct cell *cell)
{
    for (int edge = 0; edge < 3; edge++) {
        double units = cell->periodic[edge] ? 0x1p32 : 0x1p32 / OPEN_AXIS_PERIOD;
        for (int axis = 0; axis < 3; axis++) {
            bonded->context.to_fixed[axis][edge] = vector_at(cell->reciprocal[edge], axis) * units;
            bonded->context.from_fixed[edge][axis] = vector_at(cell->basis[edge], axis) / units;
        }
    }
}

int bonded_block_patches(const struct bonded *bonded, int block, const int **patches)
{
    *patches = bonded->blocks[block].patches;
    return bonded->blocks[block].patch_count;
}

void bonded_compute(struct bonded *bonded, int block, const struct bonded_arrays *arrays,
                    struct bonded_sums *sums)
{
    if (bonded->blocks[block].site_count > 0)
        bonded->kernels->compute(&bonded->context, &bonded->blocks[block], arrays, sums);
}
