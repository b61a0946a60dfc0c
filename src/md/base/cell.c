#include "md/base/cell.h"

#include "md/base/failure.h"

/* The unit vector that is furthest from the `count` orthonormal ones given. */
static struct vector direction_across(const struct vector *taken, int count, int preferred)
{
    struct vector best = {0, 0, 0};
    for (int turn = 0; turn < 3; turn++) {
        int axis = (preferred + turn) % 3;
        struct vector trial = {axis == 0, axis == 1, axis == 2};
        for (int i = 0; i < count; i++)
            trial = vector_add_scaled(trial, -vector_dot(trial, taken[i]), taken[i]);
        if (vector_length(trial) > vector_length(best) + 1e-9)
            best = trial;
    }
    return vector_scale(1 / vector_length(best), best);
}

static void complete_basis(struct cell *cell)
{
    struct vector taken[3];
    int count = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (!cell->periodic[axis])
            continue;
        struct vector rest = cell->basis[axis];
        for (int i = 0; i < count; i++)
            rest = vector_add_scaled(rest, -vector_dot(rest, taken[i]), taken[i]);
        taken[count++] = vector_scale(1 / vector_length(rest), rest);
    }
    for (int axis = 0; axis < 3; axis++) {
        if (cell->periodic[axis])
            continue;
        cell->basis[axis] = direction_across(taken, count, axis);
        taken[count++] = cell->basis[axis];
    }
}

static double signed_volume(const struct cell *cell)
{
    return vector_dot(cell->basis[0], vector_cross(cell->basis[1], cell->basis[2]));
}

static void find_reciprocal(struct cell *cell)
{
    double volume = signed_volume(cell);
    for (int axis = 0; axis < 3; axis++)
        cell->reciprocal[axis] = vector_scale(
            1 / volume, vector_cross(cell->basis[(axis + 1) % 3], cell->basis[(axis + 2) % 3]));
}

bool cell_set(struct cell *cell, const struct vector basis[3], struct vector origin)
{
    struct cell made = {.origin = origin};
    for (int axis = 0; axis < 3; axis++) {
        made.basis[axis] = basis[axis];
        made.periodic[axis] = vector_length(basis[axis]) != 0;
    }
    complete_basis(&made);
    double lengths = 1;
    for (int axis = 0; axis < 3; axis++)
        lengths *= vector_length(made.basis[axis]);
    if (!(fabs(signed_volume(&made)) > 1e-6 * lengths) || !isfinite(vector_length(origin)))
        return fail("the cell's basis vectors span no volume, or the cell is not finite. Check "
                    "cellBasisVector1 to 3 and cellOrigin.");
    find_reciprocal(&made);
    *cell = made;
    return true;
}

struct vector cell_edge(const struct cell *cell, int axis)
{
    return cell->periodic[axis] ? cell->basis[axis] : (struct vector){0, 0, 0};
}

double cell_volume(const struct cell *cell)
{
    bool closed = cell->periodic[0] && cell->periodic[1] && cell->periodic[2];
    return closed ? fabs(signed_volume(cell)) : 0;
}

double cell_width(const struct cell *cell, int axis)
{
    return 1 / vector_length(cell->reciprocal[axis]);
}

void cell_stretch(struct cell *cell, struct vector factors)
{
    for (int axis = 0; axis < 3; axis++)
        if (cell->periodic[axis])
            cell->basis[axis] = vector_multiply(factors, cell->basis[axis]);
    find_reciprocal(cell);
}

/* The nearest image is a step or two away, but thousands in a cell that is nearly flat. There the
 * search stops at one that is merely nearer. */
#define MOST_IMAGE_STEPS 100

struct vector cell_wrapping_shift(const struct cell *cell, struct vector centre, bool nearest)
{
    struct vector at = cell_fractions(cell, centre);
    struct vector shift =
        cell_displacement(cell, (struct vector){-rint(at.x), -rint(at.y), -rint(at.z)});
    struct vector offset = vector_subtract(centre, cell->origin);
    bool improved = nearest;
    for (int step = 0; improved && step < MOST_IMAGE_STEPS; step++) {
        improved = false;
        for (int i = 0; i < 27; i++) {
            int a = i % 3 - 1, b = i / 3 % 3 - 1, c = i / 9 - 1;
            struct vector other =
                vector_add(shift, cell_displacement(cell, (struct vector){a, b, c}));
            struct vector now = vector_add(offset, shift), then = vector_add(offset, other);
            if (vector_dot(then, then) < vector_dot(now, now) - 1e-9) {
                shift = other;
                improved = true;
            }
        }
    }
    return shift;
}
