#include "md/colvars/rotation.h"

#include <stdbool.h>

enum { MOST_SWEEPS = 30 };

static void turn(double *a, double *b, double cosine, double sine)
{
    double first = *a;
    *a = cosine * first - sine * *b;
    *b = sine * first + cosine * *b;
}

/* One sweep of Jacobi's method. Returns false if the matrix was diagonal already. */
static bool sweep(double matrix[4][4], double vectors[4][4])
{
    bool changed = false;
    for (int p = 0; p < 3; p++)
        for (int q = p + 1; q < 4; q++) {
            if (!(fabs(matrix[p][q]) > 1e-17 * (fabs(matrix[p][p]) + fabs(matrix[q][q]))))
                continue;
            double ratio = (matrix[q][q] - matrix[p][p]) / (2 * matrix[p][q]);
            double tangent = copysign(1, ratio) / (fabs(ratio) + sqrt(ratio * ratio + 1));
            double cosine = 1 / sqrt(tangent * tangent + 1), sine = tangent * cosine;
            for (int i = 0; i < 4; i++) {
                turn(&matrix[i][p], &matrix[i][q], cosine, sine);
                turn(&vectors[p][i], &vectors[q][i], cosine, sine);
            }
            for (int i = 0; i < 4; i++)
                turn(&matrix[p][i], &matrix[q][i], cosine, sine);
            matrix[p][q] = matrix[q][p] = 0;
            changed = true;
        }
    return changed;
}

/* Horn's method: the overlap is a quadratic form in the rotation's quaternion, so the best one is
 * the leading eigenvector, and is never a reflection. */
struct tensor rotation_fit(const struct tensor *correlation)
{
    const double(*c)[3] = correlation->at;
    double trace = tensor_trace(correlation), overlap[4][4] = {{trace}};
    for (int i = 0; i < 3; i++) {
        int next = (i + 1) % 3, last = (i + 2) % 3;
        overlap[0][i + 1] = overlap[i + 1][0] = c[next][last] - c[last][next];
        for (int j = 0; j < 3; j++)
            overlap[i + 1][j + 1] = c[i][j] + c[j][i] - (i == j ? trace : 0);
    }
    double vectors[4][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    for (int i = 0; i < MOST_SWEEPS; i++)
        if (!sweep(overlap, vectors))
            break;
    int best = 0;
    for (int i = 1; i < 4; i++)
        if (overlap[i][i] > overlap[best][best])
            best = i;

    double w = vectors[best][0];
    struct vector v = vector_of(vectors[best] + 1);
    double diagonal = w * w - vector_dot(v, v);
    struct tensor rotation = {{{diagonal, -2 * w * v.z, 2 * w * v.y},
                               {2 * w * v.z, diagonal, -2 * w * v.x},
                               {-2 * w * v.y, 2 * w * v.x, diagonal}}};
    tensor_add_outer(&rotation, 2, v, v);
    return rotation;
}

/* At the optimum S = R C is symmetric. It stays so if a change of C by dx y turns R by the angle
 * K^-1 (R dx × y), with K = trace(S) - S. That angle times the torque is the change of energy. */
struct tensor rotation_slope(const struct tensor *correlation, const struct tensor *rotation,
                             const struct tensor *slope)
{
    struct tensor overlap = tensor_product(rotation, correlation), result = {0};
    double trace = tensor_trace(&overlap);
    struct vector torque = {0, 0, 0}, axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, k[3];
    for (int i = 0; i < 3; i++) {
        torque =
            vector_add(torque, vector_cross(tensor_column(rotation, i), tensor_column(slope, i)));
        k[i] = vector_subtract(vector_scale(trace, axes[i]), vector_of(overlap.at[i]));
    }
    double determinant = vector_dot(k[0], vector_cross(k[1], k[2]));
    if (!(determinant > 1e-12 * trace * trace * trace))
        return result;
    struct vector twist = {0, 0, 0};
    for (int i = 0; i < 3; i++)
        twist = vector_add_scaled(twist, vector_at(torque, i) / determinant,
                                  vector_cross(k[(i + 1) % 3], k[(i + 2) % 3]));
    struct tensor inverse = tensor_transpose(rotation);
    for (int i = 0; i < 3; i++)
        tensor_add_outer(&result, 1, tensor_apply(&inverse, vector_cross(axes[i], twist)), axes[i]);
    return result;
}
