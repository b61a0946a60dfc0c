#include "md/colvars/component.h"

#include "md/colvars/frame.h"

#define DEGREES (180 / M_PI)

enum { MAIN, REF, REF2 };

/* The vector to one group's centre from the point midway between two, which are mostly the same. */
struct link {
    int from[2], to;
    struct vector vector;
    struct vector shift;    /* the lattice vector that it includes */
    struct vector gradient; /* of the component's value */
};

struct geometry {
    const struct component *component;
    const struct cell *cell;
    struct frame frames[4];
    int link_count;
    struct link links[3];
};

static double reciprocal(double value)
{
    return value > 0 ? 1 / value : 0;
}

/* In a skewed cell, a long vector's shortest image may lie in a neighbouring cell. */
static struct vector shortest_image(const struct cell *cell, struct vector plain)
{
    struct vector inside = cell_nearest(cell, plain), shortest = inside;
    double square = vector_dot(inside, inside);
    bool is_short = true;
    for (int axis = 0; axis < 3; axis++) {
        struct vector across = cell->reciprocal[axis];
        is_short &= !cell->periodic[axis] || 4 * square * vector_dot(across, across) <= 1;
    }
    for (int neighbour = 0; !is_short && neighbour < 27; neighbour++) {
        struct vector image = inside;
        for (int axis = 0, rest = neighbour; axis < 3; axis++, rest /= 3)
            image = vector_add_scaled(image, rest % 3 - 1, cell_edge(cell, axis));
        if (vector_dot(image, image) < vector_dot(shortest, shortest))
            shortest = image;
    }
    return shortest;
}

static struct link *link_from_midpoint(struct geometry *geometry, int from, int other, int to)
{
    const struct frame *frames = geometry->frames;
    struct vector start = vector_scale(0.5, vector_add(frames[from].center, frames[other].center));
    struct vector plain = vector_subtract(frames[to].center, start);
    struct vector nearest =
        geometry->component->nearest_image ? shortest_image(geometry->cell, plain) : plain;
    struct link *link = &geometry->links[geometry->link_count++];
    *link = (struct link){{from, other}, to, nearest, .shift = vector_subtract(nearest, plain)};
    return link;
}

static struct link *link_groups(struct geometry *geometry, int from, int to)
{
    return link_from_midpoint(geometry, from, from, to);
}

static double distance(struct geometry *geometry)
{
    struct link *link = link_groups(geometry, 0, 1);
    double length = vector_length(link->vector);
    link->gradient = vector_scale(reciprocal(length), link->vector);
    return length;
}

/* With ref2 the axis runs from ref to it, and distanceZ is measured from their midpoint. */
static double projected_distance(struct geometry *geometry, bool along_axis)
{
    bool has_ref2 = geometry->component->group_count > REF2;
    struct link *link =
        link_from_midpoint(geometry, REF, has_ref2 && along_axis ? REF2 : REF, MAIN);
    struct link fixed = {.vector = geometry->component->axis};
    struct link *line = has_ref2 ? link_groups(geometry, REF, REF2) : &fixed;
    double per_length = reciprocal(vector_length(line->vector));
    struct vector axis = vector_scale(per_length, line->vector);
    double height = vector_dot(link->vector, axis);
    struct vector across = vector_add_scaled(link->vector, -height, axis);
    if (along_axis) {
        link->gradient = axis;
        line->gradient = vector_scale(per_length, across);
        return height;
    }
    double radius = vector_length(across);
    link->gradient = vector_scale(reciprocal(radius), across);
    line->gradient = vector_scale(-height * per_length, link->gradient);
    return radius;
}

static double angle(struct geometry *geometry)
{
    struct link *first = link_groups(geometry, 1, 0), *second = link_groups(geometry, 1, 2);
    struct vector a = first->vector, b = second->vector, normal = vector_cross(a, b);
    double area = vector_length(normal);
    first->gradient =
        vector_scale(DEGREES * reciprocal(area * vector_dot(a, a)), vector_cross(a, normal));
    second->gradient =
        vector_scale(DEGREES * reciprocal(area * vector_dot(b, b)), vector_cross(normal, b));
    return DEGREES * atan2(area, vector_dot(a, b));
}

static double dihedral(struct geometry *geometry)
{
    struct link *first = link_groups(geometry, 0, 1), *middle = link_groups(geometry, 1, 2);
    struct link *last = link_groups(geometry, 2, 3);
    struct vector a = first->vector, b = middle->vector, c = last->vector;
    struct vector near = vector_cross(a, b), far = vector_cross(b, c);
    double length = vector_length(b), per_square = reciprocal(length * length);
    first->gradient = vector_scale(DEGREES * length * reciprocal(vector_dot(near, near)), near);
    last->gradient = vector_scale(DEGREES * length * reciprocal(vector_dot(far, far)), far);
    middle->gradient =
        vector_add_scaled(vector_scale(-vector_dot(a, b) * per_square, first->gradient),
                          -vector_dot(c, b) * per_square, last->gradient);
    return DEGREES * atan2(length * vector_dot(near, c), vector_dot(near, far));
}

static double measure(struct geometry *geometry, struct atom_set sets[])
{
    const struct component *component = geometry->component;
    for (int i = 0; i < component->group_count; i++)
        geometry->frames[i] = frame_fit(&component->groups[i], sets);
    switch (component->kind) {
    case COMPONENT_DISTANCE:
        return distance(geometry);
    case COMPONENT_DISTANCE_Z:
    case COMPONENT_DISTANCE_XY:
        return projected_distance(geometry, component->kind == COMPONENT_DISTANCE_Z);
    case COMPONENT_ANGLE:
        return angle(geometry);
    case COMPONENT_DIHEDRAL:
        return dihedral(geometry);
    default:
        /* A radius of gyration is the rmsd of centred atoms from the origin. */
        return sqrt(frame_deviation(geometry->frames, component->reference_mean,
                                    component->reference_spread));
    }
}

double component_value(const struct component *component, struct atom_set sets[],
                       const struct cell *cell)
{
    struct geometry geometry = {.component = component, .cell = cell};
    return periodic_wrap(component->periodicity, measure(&geometry, sets));
}

void component_add_slope(const struct component *component, struct atom_set sets[],
                         const struct cell *cell, double slope, struct tensor *virial)
{
    struct geometry geometry = {.component = component, .cell = cell};
    double value = measure(&geometry, sets);
    if (component->kind == COMPONENT_GYRATION || component->kind == COMPONENT_RMSD) {
        frame_add_deviation_slope(geometry.frames, component->reference_mean,
                                  slope * reciprocal(2 * value));
        return;
    }
    struct vector slopes[4] = {0};
    for (const struct link *link = geometry.links; link < geometry.links + geometry.link_count;
         link++) {
        slopes[link->to] = vector_add_scaled(slopes[link->to], slope, link->gradient);
        for (int i = 0; i < 2; i++)
            slopes[link->from[i]] =
                vector_add_scaled(slopes[link->from[i]], -slope / 2, link->gradient);
        tensor_add_outer(virial, -slope, link->shift, link->gradient);
    }
    for (int i = 0; i < component->group_count; i++)
        frame_add_center_slope(&geometry.frames[i], slopes[i]);
}
