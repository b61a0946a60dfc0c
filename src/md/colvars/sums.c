#include "md/colvars/sums.h"

#include "md/colvars/rotation.h"

/* Where the moments begin within a set's sums. */
enum { MEAN = 0, SQUARE = 3, CORRELATION = 12, END = 21 };

int sums_add_set(struct colvars *colvars, bool has_shape)
{
    *LIST_ADD(colvars->sets) =
        (struct atom_set){.first_sum = colvars->sum_count, .has_shape = has_shape};
    colvars->sum_count += has_shape ? END : SQUARE;
    return colvars->sets.count - 1;
}

int colvars_sum_count(const struct colvars *colvars)
{
    return colvars->sum_count;
}

static void add_scaled(double sum[3], double factor, struct vector a)
{
    sum[0] += factor * a.x;
    sum[1] += factor * a.y;
    sum[2] += factor * a.z;
}

void colvars_add_atom(const struct colvars *colvars, int atom, struct vector position,
                      double sums[])
{
    for (int i = colvars->first_member[atom]; i < colvars->first_member[atom + 1]; i++) {
        const struct member *member = &colvars->members.at[i];
        const struct atom_set *set = &colvars->sets.at[member->set];
        double *own = sums + set->first_sum;
        add_scaled(own + MEAN, member->weight, position);
        for (int axis = 0; set->has_shape && axis < 3; axis++) {
            double weighted = member->weight * vector_at(position, axis);
            add_scaled(own + SQUARE + 3 * axis, weighted, position);
            add_scaled(own + CORRELATION + 3 * axis, weighted, member->reference);
        }
    }
}

void sums_load(struct colvars *colvars, const double sums[])
{
    for (size_t i = 0; i < colvars->sets.count; i++) {
        struct atom_set *set = &colvars->sets.at[i];
        const double *own = sums + set->first_sum;
        set->moments.mean = vector_of(own + MEAN);
        if (set->has_shape) {
            memcpy(set->moments.square.at, own + SQUARE, sizeof(struct tensor));
            memcpy(set->moments.correlation.at, own + CORRELATION, sizeof(struct tensor));
        }
        set->slopes = (struct slopes){0};
    }
}

/* F = -weight (mean' + 2 square' x + correlation' y), where ' marks a slope. */
struct vector colvars_force(const struct colvars *colvars, int atom, struct vector position)
{
    struct vector force = {0, 0, 0};
    for (int i = colvars->first_member[atom]; i < colvars->first_member[atom + 1]; i++) {
        const struct member *member = &colvars->members.at[i];
        const struct slopes *slopes = &colvars->sets.at[member->set].slopes;
        struct vector gradient = vector_add_scaled(slopes->mean, 2 * slopes->square, position);
        gradient = vector_add(gradient, tensor_apply(&slopes->correlation, member->reference));
        force = vector_add_scaled(force, -member->weight, gradient);
    }
    return force;
}

void sums_add_virial(const struct colvars *colvars, struct vector origin, struct tensor *virial)
{
    for (size_t i = 0; i < colvars->sets.count; i++) {
        const struct moments *moments = &colvars->sets.at[i].moments;
        const struct slopes *slopes = &colvars->sets.at[i].slopes;
        tensor_add_outer(virial, -1, vector_subtract(moments->mean, origin), slopes->mean);
        if (!colvars->sets.at[i].has_shape)
            continue;
        tensor_add_scaled(virial, -2 * slopes->square, &moments->square);
        tensor_add_outer(virial, 2 * slopes->square, origin, moments->mean);
        for (int axis = 0; axis < 3; axis++)
            tensor_add_outer(virial, -1, tensor_column(&moments->correlation, axis),
                             tensor_column(&slopes->correlation, axis));
    }
}
