#include "md/colvars/frame.h"

#include "md/colvars/rotation.h"

struct frame frame_fit(const struct atom_group *group, struct atom_set sets[])
{
    struct frame frame = {group, sets, .rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    frame.arm = group->set < 0 ? group->dummy : sets[group->set].moments.mean;
    if (group->center)
        frame.arm = vector_subtract(frame.arm, sets[group->fit].moments.mean);
    if (group->rotate)
        frame.rotation = rotation_fit(&sets[group->fit].moments.correlation);
    frame.center = vector_add(tensor_apply(&frame.rotation, frame.arm), group->target);
    return frame;
}

/* The two spreads, less twice their overlap, and the square of the distance between the means. */
double frame_deviation(const struct frame *frame, struct vector mean, double spread)
{
    const struct moments *moments = &frame->sets[frame->group->set].moments;
    struct tensor overlap = tensor_product(&frame->rotation, &moments->correlation);
    struct vector offset = vector_subtract(frame->center, mean);
    double own_spread = tensor_trace(&moments->square) - vector_dot(moments->mean, moments->mean);
    double deviation =
        own_spread + spread - 2 * tensor_trace(&overlap) + vector_dot(offset, offset);
    /* Less than this is what rounding leaves of terms that cancel. */
    return deviation < 4e-15 * (tensor_trace(&moments->square) + spread) ? 0 : deviation;
}

/* `by_rotation` leaves out what the rotation does to the centre. */
static void add_slopes(const struct frame *frame, struct vector by_center,
                       struct tensor by_rotation)
{
    const struct atom_group *group = frame->group;
    struct tensor inverse = tensor_transpose(&frame->rotation);
    struct vector by_arm = tensor_apply(&inverse, by_center);
    struct slopes *own = &frame->sets[group->set].slopes;
    own->mean = vector_add(own->mean, by_arm);
    if (!group->fit_gradients)
        return;
    struct atom_set *fit = &frame->sets[group->fit];
    if (group->center)
        fit->slopes.mean = vector_subtract(fit->slopes.mean, by_arm);
    if (group->rotate) {
        tensor_add_outer(&by_rotation, 1, by_center, frame->arm);
        struct tensor slope =
            rotation_slope(&fit->moments.correlation, &frame->rotation, &by_rotation);
        tensor_add_scaled(&fit->slopes.correlation, 1, &slope);
    }
}

void frame_add_center_slope(const struct frame *frame, struct vector slope)
{
    if (frame->group->forces)
        add_slopes(frame, slope, (struct tensor){0});
}

void frame_add_deviation_slope(const struct frame *frame, struct vector mean, double slope)
{
    if (!frame->group->forces)
        return;
    struct atom_set *set = &frame->sets[frame->group->set];
    struct tensor inverse = tensor_transpose(&frame->rotation);
    struct tensor transpose = tensor_transpose(&set->moments.correlation), by_rotation = {0};
    set->slopes.square += slope;
    set->slopes.mean = vector_add_scaled(set->slopes.mean, -2 * slope, set->moments.mean);
    tensor_add_scaled(&set->slopes.correlation, -2 * slope, &inverse);
    tensor_add_scaled(&by_rotation, -2 * slope, &transpose);
    add_slopes(frame, vector_scale(2 * slope, vector_subtract(frame->center, mean)), by_rotation);
}
