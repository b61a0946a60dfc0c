/* Vectors in three dimensions, one in each lane. The including file first names the type of a
 * component, such as floats8, `triple_lanes`. */
#ifndef MD_LANES_TRIPLE_H
#define MD_LANES_TRIPLE_H

#include "md/lanes/lanes.h"

struct triple {
    triple_lanes x, y, z;
};

LANES_INLINE struct triple triple_add(struct triple a, struct triple b)
{
    return (struct triple){a.x + b.x, a.y + b.y, a.z + b.z};
}

LANES_INLINE struct triple triple_subtract(struct triple a, struct triple b)
{
    return (struct triple){a.x - b.x, a.y - b.y, a.z - b.z};
}

LANES_INLINE struct triple triple_scale(triple_lanes factor, struct triple a)
{
    return (struct triple){factor * a.x, factor * a.y, factor * a.z};
}

/* a + factor b */
LANES_INLINE struct triple triple_add_scaled(struct triple a, triple_lanes factor, struct triple b)
{
    return triple_add(a, triple_scale(factor, b));
}

LANES_INLINE triple_lanes triple_dot(struct triple a, struct triple b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

LANES_INLINE struct triple triple_cross(struct triple a, struct triple b)
{
    return (struct triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

#endif
