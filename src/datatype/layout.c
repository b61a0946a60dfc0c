#include "datatype/layout.h"

#include "job/error.h"
#include "util/base.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

bool layout_repeats_alike(const struct layout *one, const struct layout *other)
{
    return one->size == other->size && one->length == other->length &&
           one->blocks == other->blocks && one->dimensions == other->dimensions &&
           memcmp(one->dimension, other->dimension, one->dimensions * sizeof *one->dimension) == 0;
}

void layout_copy(struct layout *copy, const struct layout *layout)
{
    memcpy(copy, layout, offsetof(struct layout, dimension));
    for (int i = 0; i < layout->dimensions; i++)
        copy->dimension[i] = layout->dimension[i];
    if (layout->store)
        atomic_fetch_add(&layout->store->references, 1);
}

/* It recurses no deeper than the MPI library does to free the datatype. */
void layout_release(struct layout *layout)
{
    struct layout_store *store = layout->store;
    layout->store = NULL;
    if (!store || atomic_fetch_sub(&store->references, 1) > 1)
        return;
    for (int64_t i = 0; i < store->shape_count; i++)
        layout_release(&store->shapes[i]);
    free(store->shapes);
    free(store->parts);
    free(store);
}

int layout_refuse_overflow(void)
{
    return FAIL(MPI_ERR_COUNT, "the data would span more than 2^63 bytes");
}

int layout_widen(struct layout *layout, int64_t count, int64_t stride)
{
    int64_t reach, *bound = stride < 0 ? &layout->low : &layout->high;
    if (__builtin_mul_overflow(layout->size, count, &layout->size) ||
        __builtin_mul_overflow(count - 1, stride, &reach) ||
        __builtin_add_overflow(*bound, reach, bound))
        return layout_refuse_overflow();
    return MPI_SUCCESS;
}

void layout_set_list(struct layout *layout, const struct block *list, int count, int64_t size)
{
    layout_set_flat(layout, size);
    layout->list = list;
    layout->blocks = count;
    layout->low = INT64_MAX;
    layout->high = INT64_MIN;
    for (int i = 0; i < count; i++) {
        layout->low = smaller(layout->low, list[i].offset);
        layout->high = larger(layout->high, list[i].offset + list[i].length);
    }
}

static int64_t common_divisor(int64_t one, int64_t other)
{
    while (other) {
        int64_t rest = one % other;
        one = other;
        other = rest;
    }
    return one;
}

bool layout_measure_list(const struct block *list, int64_t count, struct list_measure *measure)
{
    struct list_measure found = {0, INT64_MAX, INT64_MIN, list->length};
    for (int64_t i = 0, end; i < count; i++) {
        int64_t length = list[i].length, grain = found.grain;
        if (length <= 0 || __builtin_add_overflow(list[i].offset, length, &end) ||
            __builtin_add_overflow(found.size, length, &found.size))
            return false;
        found.low = smaller(found.low, list[i].offset);
        found.high = larger(found.high, end);
        /* A division would cost more than all else. */
        if (length != grain && ((grain & (grain - 1)) || (length & (grain - 1))))
            found.grain = common_divisor(length, grain);
    }
    *measure = found;
    return true;
}

int64_t layout_serial(const struct layout *layout)
{
    static _Atomic int64_t serials;
    if (layout->store && !layout->store->serial)
        layout->store->serial = ++serials;
    return layout->store ? layout->store->serial : 0;
}
