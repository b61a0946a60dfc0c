#include "permute.h"

#include <string.h>

struct loop {
    int64_t length, to_stride, from_stride;
};

static void copy_plane(double *restrict to, const double *restrict from, struct loop slow,
                       struct loop fast, bool summing)
{
    for (int64_t i = 0; i < slow.length; i++) {
        double *row = to + i * slow.to_stride;
        const double *source = from + i * slow.from_stride;
        if (summing)
            for (int64_t j = 0; j < fast.length; j++)
                row[j * fast.to_stride] += source[j * fast.from_stride];
        else if (fast.from_stride == 1)
            memcpy(row, source, fast.length * sizeof *row);
        else
            for (int64_t j = 0; j < fast.length; j++)
                row[j] = source[j * fast.from_stride];
    }
}

void permute(const struct box *box, double *restrict to, const struct indices *to_indices,
             const double *restrict from, const struct indices *from_indices)
{
    int64_t to_stride[MOST_LABELS], from_stride[MOST_LABELS];
    box_strides(box, to_indices, to_stride);
    box_strides(box, from_indices, from_stride);
    unsigned remaining = indices_set(from_indices);
    bool summing = remaining != indices_set(to_indices);
    if (summing)
        memset(to, 0, box_volume(box, to_indices) * sizeof *to);

    /* The two inner loops take each side's fastest index, so that both use whole cache lines. */
    const struct indices *sides[2] = {to_indices, from_indices};
    struct loop inner[2] = {{.length = 1}, {.length = 1}};
    for (int side = 0; side < 2; side++) {
        for (int i = sides[side]->count - 1; i >= 0; i--) {
            int label = sides[side]->label[i];
            if (remaining & 1u << label) {
                inner[side] =
                    (struct loop){box->length[label], to_stride[label], from_stride[label]};
                remaining &= ~(1u << label);
                break;
            }
        }
    }

    struct indices outer = {0};
    indices_append(&outer, from_indices, remaining);
    int64_t position[MOST_LABELS] = {0};
    do
        copy_plane(to + position_offset(position, &outer, to_stride),
                   from + position_offset(position, &outer, from_stride), inner[1], inner[0],
                   summing);
    while (box_step(box, &outer, position));
}
