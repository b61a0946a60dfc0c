/* Vectors in three dimensions for GROUP_LANES groups at once. */
#ifndef MD_CONSTRAINTS_TRIPLES_H
#define MD_CONSTRAINTS_TRIPLES_H

#include "md/constraints/groups.h"
#include "md/lanes/lanes.h"

typedef doubles4 triple_lanes;
#include "md/lanes/triple.h"

LANES_INLINE struct triple triple_load(const struct vector *values, const int32_t at[GROUP_LANES])
{
    const struct vector *a = &values[at[0]], *b = &values[at[1]];
    const struct vector *c = &values[at[2]], *d = &values[at[3]];
    doubles4 even = doubles_join(DOUBLES2_AT(a), DOUBLES2_AT(c));
    doubles4 general = doubles_join(DOUBLES2_AT(b), DOUBLES2_AT(d));
    return (struct triple){SHUFFLE_DOUBLES(even, general, 0, 4, 2, 6),
                           SHUFFLE_DOUBLES(even, general, 1, 5, 3, 7),
                           {a->z, b->z, c->z, d->z}};
}

LANES_INLINE void triple_store(struct vector *values, const int32_t at[GROUP_LANES],
                               struct triple t)
{
    struct vector *a = &values[at[0]], *b = &values[at[1]];
    struct vector *c = &values[at[2]], *d = &values[at[3]];
    floats8 even = (floats8)SHUFFLE_DOUBLES(t.x, t.y, 0, 4, 2, 6);
    floats8 general = (floats8)SHUFFLE_DOUBLES(t.x, t.y, 1, 5, 3, 7);
    DOUBLES2_AT(a) = (doubles2)floats_low(even);
    DOUBLES2_AT(b) = (doubles2)floats_low(general);
    DOUBLES2_AT(c) = (doubles2)floats_high(even);
    DOUBLES2_AT(d) = (doubles2)floats_high(general);
    a->z = t.z[0];
    b->z = t.z[1];
    c->z = t.z[2];
    d->z = t.z[3];
}

/* values[at] += factor change */
LANES_INLINE void triple_push(struct vector *values, const int32_t at[GROUP_LANES], doubles4 factor,
                              struct triple change)
{
    triple_store(values, at, triple_add_scaled(triple_load(values, at), factor, change));
}

#endif
