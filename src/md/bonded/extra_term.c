/* Each function takes the links from one atom to the next, sets the energy's gradient by each of
 * them, and returns the energy. */
#include "md/bonded/extra_term.h"

/* Added to squared lengths, so that coincident or collinear atoms get no force rather than NaN. */
#define TINY_SQUARE 1e-24

static double square_of(struct vector a)
{
    return vector_dot(a, a) + TINY_SQUARE;
}

static double bond(const struct extra_term *term, const struct vector links[],
                   struct vector gradients[])
{
    double r = sqrt(square_of(links[0]));
    double stretch = r - fmin(fmax(r, term->lower), term->upper);
    gradients[0] = vector_scale(2 * term->k * stretch / r, links[0]);
    return term->k * stretch * stretch;
}

/* With the normal n = a x b of the two links, d(theta)/da = n x a / (a^2 |n|). */
static double angle(const struct extra_term *term, const struct vector links[],
                    struct vector gradients[])
{
    struct vector a = links[0], b = links[1], normal = vector_cross(a, b);
    double area = sqrt(square_of(normal)), theta = atan2(area, -vector_dot(a, b));
    bool by_cosine = term->kind == EXTRA_COSINE_ANGLE;
    double bend = by_cosine ? cos(theta) - cos(term->lower) : theta - term->lower;
    double slope = 2 * term->k * bend * (by_cosine ? -sin(theta) : 1);
    gradients[0] = vector_scale(slope / (area * square_of(a)), vector_cross(normal, a));
    gradients[1] = vector_scale(slope / (area * square_of(b)), vector_cross(b, normal));
    return term->k * bend * bend;
}

/* Blondel and Karplus, J. Comput. Chem. 17, 1132. */
static double torsion(const struct extra_term *term, const struct vector links[],
                      struct vector gradients[])
{
    struct vector m = vector_cross(links[0], links[1]), n = vector_cross(links[1], links[2]);
    double axis = square_of(links[1]), length = sqrt(axis), energy, slope;
    double phi = atan2(length * vector_dot(links[0], n), vector_dot(m, n));
    if (term->multiplicity) {
        double turn = term->multiplicity * phi - term->lower;
        energy = term->k * (1 + cos(turn));
        slope = -term->k * term->multiplicity * sin(turn);
    } else {
        double twist = remainder(phi - term->lower, 2 * M_PI);
        energy = term->k * twist * twist;
        slope = 2 * term->k * twist;
    }
    gradients[0] = vector_scale(slope * length / square_of(m), m);
    gradients[2] = vector_scale(slope * length / square_of(n), n);
    gradients[1] =
        vector_add_scaled(vector_scale(-vector_dot(links[0], links[1]) / axis, gradients[0]),
                          -vector_dot(links[2], links[1]) / axis, gradients[2]);
    return energy;
}

static double *column_of(const struct extra_term *term, struct bonded_sums *sums)
{
    switch (term->kind) {
    case EXTRA_BOND:
        return &sums->bond;
    case EXTRA_DIHEDRAL:
        return &sums->dihedral;
    case EXTRA_IMPROPER:
        return &sums->improper;
    default:
        return &sums->angle;
    }
}

void extra_term_compute(const struct extra_term *term, const struct cell *cell,
                        const struct vector positions[4], struct vector forces[4],
                        struct bonded_sums *sums)
{
    struct vector links[3] = {{0}}, gradients[3] = {{0}};
    int count = term->width - 1;
    for (int i = 0; i < count; i++)
        links[i] = cell_nearest(cell, vector_subtract(positions[i + 1], positions[i]));
    double energy = (count == 1 ? bond : count == 2 ? angle : torsion)(term, links, gradients);
    forces[0] = (struct vector){0, 0, 0};
    for (int i = 0; i < count; i++) {
        forces[i] = vector_add(forces[i], gradients[i]);
        forces[i + 1] = vector_scale(-1, gradients[i]);
        if (sums)
            tensor_add_outer(&sums->virial, -1, links[i], gradients[i]);
    }
    if (sums)
        *column_of(term, sums) += energy;
}
