/* Geometry for TERM_LANES terms at once: separations in, forces and virial out. */
#ifndef MD_BONDED_SITES_H
#define MD_BONDED_SITES_H

#include "md/bonded/blocks.h"
#include "md/lanes/lanes.h"

typedef floats8 triple_lanes;
#include "md/lanes/triple.h"

/* A triple with one vector for each term: row i has terms i and i + 4. */
struct bundle {
    floats8 rows[4];
};

/* A block while it is being computed. Each site has x, y, z and one unused lane. */
struct work {
    const unsigneds4 *positions;
    floats4 *forces;
    struct triple from_fixed[3];
    struct triple virial[3];
};

LANES_INLINE floats8 row_values(const union term_row *row)
{
    return *(const floats8 *)row->values;
}

/* The nearest image of site a less site b, in angstrom. */
LANES_INLINE struct triple separation(const struct work *work, const union term_row *a,
                                      const union term_row *b)
{
    const unsigneds4 *at = work->positions;
    floats8 rows[4];
    UNROLLED
    for (int i = 0; i < 4; i++) {
        floats8 fixed = floats_join((floats4)(at[a->sites[i]] - at[b->sites[i]]),
                                    (floats4)(at[a->sites[i + 4]] - at[b->sites[i + 4]]));
        rows[i] = __builtin_convertvector((ints8)fixed, floats8);
    }
    floats8 low01 = SHUFFLE8(rows[0], rows[1], 0, 8, 1, 9, 4, 12, 5, 13);
    floats8 low23 = SHUFFLE8(rows[2], rows[3], 0, 8, 1, 9, 4, 12, 5, 13);
    floats8 high01 = SHUFFLE8(rows[0], rows[1], 2, 10, 3, 11, 6, 14, 7, 15);
    floats8 high23 = SHUFFLE8(rows[2], rows[3], 2, 10, 3, 11, 6, 14, 7, 15);
    struct triple sum =
        triple_scale(SHUFFLE8(low01, low23, 0, 1, 8, 9, 4, 5, 12, 13), work->from_fixed[0]);
    sum = triple_add_scaled(sum, SHUFFLE8(low01, low23, 2, 3, 10, 11, 6, 7, 14, 15),
                            work->from_fixed[1]);
    return triple_add_scaled(sum, SHUFFLE8(high01, high23, 0, 1, 8, 9, 4, 5, 12, 13),
                             work->from_fixed[2]);
}

LANES_INLINE struct bundle bundle_of(struct triple a)
{
    floats8 low = SHUFFLE8(a.x, a.y, 0, 8, 1, 9, 4, 12, 5, 13);
    floats8 high = SHUFFLE8(a.x, a.y, 2, 10, 3, 11, 6, 14, 7, 15);
    return (struct bundle){{SHUFFLE8(low, a.z, 0, 1, 8, 8, 4, 5, 12, 12),
                            SHUFFLE8(low, a.z, 2, 3, 9, 9, 6, 7, 13, 13),
                            SHUFFLE8(high, a.z, 0, 1, 10, 10, 4, 5, 14, 14),
                            SHUFFLE8(high, a.z, 2, 3, 11, 11, 6, 7, 15, 15)}};
}

LANES_INLINE struct bundle bundle_add(struct bundle a, struct bundle b)
{
    return (struct bundle){{a.rows[0] + b.rows[0], a.rows[1] + b.rows[1], a.rows[2] + b.rows[2],
                            a.rows[3] + b.rows[3]}};
}

/* `sign` is 1 or -1. */
LANES_INLINE void add_forces(struct work *work, const union term_row *row, int sign,
                             struct bundle forces)
{
    floats4 *sums = work->forces;
    UNROLLED
    for (int i = 0; i < TERM_LANES; i++) {
        floats4 force = i < 4 ? floats_low(forces.rows[i]) : floats_high(forces.rows[i - 4]);
        floats4 *sum = &sums[row->sites[i]];
        *sum = sign > 0 ? *sum + force : *sum - force;
    }
}

/* `force` acts on the site at the tip of `arm`, and its opposite on the one at the foot. */
LANES_INLINE void add_virial(struct work *work, struct triple arm, struct triple force)
{
    work->virial[0] = triple_add_scaled(work->virial[0], arm.x, force);
    work->virial[1] = triple_add_scaled(work->virial[1], arm.y, force);
    work->virial[2] = triple_add_scaled(work->virial[2], arm.z, force);
}

/* A point in the plane, which is also a complex number. */
struct turn {
    floats8 cosine, sine;
};

LANES_INLINE struct turn turn_add(struct turn a, struct turn b)
{
    return (struct turn){a.cosine * b.cosine - a.sine * b.sine,
                         a.sine * b.cosine + a.cosine * b.sine};
}

/* atan2, for a point at any distance. Symmetries bring the angle within pi/8 of 0, where the series
 * t - t^3/3 + ... - t^15/15 is exact in single precision. */
LANES_INLINE floats8 turn_angle(struct turn point)
{
    floats8 x = (floats8)((ints8)point.cosine & INT32_MAX);
    floats8 y = (floats8)((ints8)point.sine & INT32_MAX);
    ints8 steep = floats_less(x, y);
    floats8 less = floats_select(steep, x, y), more = floats_select(steep, y, x);
    ints8 diagonal = floats_less(more * (float)(M_SQRT2 - 1), less);
    floats8 t = floats_select(diagonal, less - more, less) /
                floats_select(diagonal, less + more, more + 1e-30F);
    floats8 t2 = t * t, t4 = t2 * t2;
    floats8 even = ((t4 * (-1.0F / 15) - 1.0F / 11) * t4 - 1.0F / 7) * t4 - 1.0F / 3;
    floats8 odd = (t4 * (1.0F / 13) + 1.0F / 9) * t4 + 1.0F / 5;
    floats8 angle = t + t * t2 * (even + t2 * odd);
    angle = floats_select(diagonal, angle + (float)M_PI_4, angle);
    angle = floats_select(steep, (float)M_PI_2 - angle, angle);
    angle = floats_select((ints8)point.cosine >> 31, (float)M_PI - angle, angle);
    return (floats8)((ints8)angle ^ ((ints8)point.sine & INT32_MIN));
}

#endif
