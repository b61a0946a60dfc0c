/* Vectors and tensors in three dimensions. Lengths are in Å, energies in kcal/mol. */
#ifndef MD_VECTOR_H
#define MD_VECTOR_H

#include <math.h>

struct vector {
    double x, y, z;
};

/* A virial is W[a][b] = sum of r[a] f[b], so that pressure = (sum of m v v + W) / volume. */
struct tensor {
    double at[3][3];
};

static inline struct vector vector_of(const double values[3])
{
    return (struct vector){values[0], values[1], values[2]};
}

static inline double vector_at(struct vector a, int axis)
{
    return axis == 0 ? a.x : axis == 1 ? a.y : a.z;
}

static inline struct vector vector_add(struct vector a, struct vector b)
{
    return (struct vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline struct vector vector_subtract(struct vector a, struct vector b)
{
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline struct vector vector_scale(double factor, struct vector a)
{
    return (struct vector){factor * a.x, factor * a.y, factor * a.z};
}

/* a + factor b */
static inline struct vector vector_add_scaled(struct vector a, double factor, struct vector b)
{
    return (struct vector){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

/* Component by component. */
static inline struct vector vector_multiply(struct vector a, struct vector b)
{
    return (struct vector){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline double vector_dot(struct vector a, struct vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline struct vector vector_cross(struct vector a, struct vector b)
{
    return (struct vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vector_length(struct vector a)
{
    return sqrt(vector_dot(a, a));
}

/* Anticlockwise about a unit vector that points at the viewer. */
static inline struct vector vector_rotate(struct vector a, struct vector axis, double cosine,
                                          double sine)
{
    struct vector turned = vector_add_scaled(vector_scale(cosine, a), sine, vector_cross(axis, a));
    return vector_add_scaled(turned, (1 - cosine) * vector_dot(axis, a), axis);
}

/* sum[i][j] += factor a[i] b[j] */
static inline void tensor_add_outer(struct tensor *sum, double factor, struct vector a,
                                    struct vector b)
{
    const double left[3] = {factor * a.x, factor * a.y, factor * a.z};
    for (int i = 0; i < 3; i++) {
        sum->at[i][0] += left[i] * b.x;
        sum->at[i][1] += left[i] * b.y;
        sum->at[i][2] += left[i] * b.z;
    }
}

static inline void tensor_add_scaled(struct tensor *sum, double factor, const struct tensor *term)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            sum->at[i][j] += factor * term->at[i][j];
}

static inline double tensor_trace(const struct tensor *tensor)
{
    return tensor->at[0][0] + tensor->at[1][1] + tensor->at[2][2];
}

#endif
