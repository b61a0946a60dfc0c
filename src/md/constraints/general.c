/* SHAKE and RATTLE for one group of any shape, in plain arithmetic.
 *
 * Link k pushes its first atom by lambda[k] r[k] / m and its second by the opposite impulse. The
 * multipliers come from Newton's method, which is exact in one step for velocities. */
#include "md/constraints/groups.h"

#include <stdbool.h>

static struct vector along(const struct link *link, const struct vector *values)
{
    return vector_subtract(values[link->atoms[0]], values[link->atoms[1]]);
}

/* How far link `moved` stretches along r for a unit multiplier of link `pushing`. */
static double coupling(const struct link *moved, const struct link *pushing)
{
    double sum = 0;
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++)
            if (moved->atoms[a] == pushing->atoms[b])
                sum += a == b ? moved->inverse_mass[a] : -moved->inverse_mass[a];
    return sum;
}

/* Replaces `values` by the x of: sum over j of coupling(k, j) (s[k] . r[j]) x[j] = values[k]. The
 * matrix is close to positive definite wherever there is a solution, so it needs no pivoting. */
static void solve(const struct general_group *group, const struct vector s[],
                  const struct vector r[], double values[])
{
    int count = group->count;
    double matrix[SYSTEM_MAX_GROUP][SYSTEM_MAX_GROUP];
    for (int k = 0; k < count; k++)
        for (int j = 0; j < count; j++)
            matrix[k][j] = coupling(&group->links[k], &group->links[j]) * vector_dot(s[k], r[j]);
    for (int pivot = 0; pivot < count; pivot++)
        for (int k = 0; k < count; k++) {
            if (k == pivot)
                continue;
            double factor = matrix[k][pivot] / matrix[pivot][pivot];
            for (int j = pivot; j < count; j++)
                matrix[k][j] -= factor * matrix[pivot][j];
            values[k] -= factor * values[pivot];
        }
    for (int k = 0; k < count; k++)
        values[k] /= matrix[k][k];
}

static void push(const struct general_group *group, const struct vector r[], const double lambda[],
                 double scale, struct vector *values)
{
    for (int k = 0; k < group->count; k++) {
        const struct link *link = &group->links[k];
        for (int end = 0; end < 2; end++) {
            struct vector *value = &values[link->atoms[end]];
            double step = scale * lambda[k] * link->inverse_mass[end];
            *value = vector_add_scaled(*value, end == 0 ? step : -step, r[k]);
        }
    }
}

int general_shake(const struct general_group *group, const struct correction *correction)
{
    int count = group->count;
    struct vector r[SYSTEM_MAX_GROUP] = {0}, s[SYSTEM_MAX_GROUP] = {0};
    double lambda[SYSTEM_MAX_GROUP] = {0}, error[SYSTEM_MAX_GROUP] = {0};
    for (int k = 0; k < count; k++) {
        r[k] = along(&group->links[k], correction->reference);
        s[k] = along(&group->links[k], correction->positions);
    }

    for (int iteration = 0;; iteration++) {
        bool held = true;
        for (int k = 0; k < count; k++) {
            double length = group->links[k].length;
            error[k] = (length * length - vector_dot(s[k], s[k])) / 2;
            held = held && fabs(error[k]) < length * correction->tolerance;
        }
        if (!held && iteration == correction->iterations && correction->must_converge)
            return group->parent;
        if (held || iteration == correction->iterations)
            break;
        solve(group, s, r, error);
        for (int j = 0; j < count; j++) {
            lambda[j] += error[j];
            for (int k = 0; k < count; k++)
                s[k] = vector_add_scaled(
                    s[k], coupling(&group->links[k], &group->links[j]) * error[j], r[j]);
        }
    }
    push(group, r, lambda, 1, correction->positions);
    if (correction->velocities)
        push(group, r, lambda, correction->rate, correction->velocities);
    return -1;
}

void general_rattle(const struct general_group *group, const struct vector *positions,
                    struct vector *velocities)
{
    struct vector r[SYSTEM_MAX_GROUP] = {0};
    double lambda[SYSTEM_MAX_GROUP] = {0};
    for (int k = 0; k < group->count; k++) {
        r[k] = along(&group->links[k], positions);
        lambda[k] = -vector_dot(r[k], along(&group->links[k], velocities));
    }
    solve(group, r, r, lambda);
    push(group, r, lambda, 1, velocities);
}
