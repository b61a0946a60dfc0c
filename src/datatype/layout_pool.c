#include "datatype/layout_pool.h"

#include "util/log.h"

#include <stdlib.h>
#include <string.h>

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint64_t hash_store(const struct layout *layout)
{
    struct layout_store *store = layout->store;
    if (!store || store->hash)
        return store ? store->hash : 0;
    uint64_t hash = layout->length;
    for (int64_t i = 0; layout->list && i < layout->blocks; i++)
        hash = mix(mix(hash, layout->list[i].offset), layout->list[i].length);
    for (int64_t i = 0; i < store->part_count; i++)
        hash = mix(mix(hash, store->parts[i].offset), store->parts[i].shape);
    for (int64_t i = 0; i < store->shape_count; i++) {
        const struct layout *shape = &store->shapes[i];
        hash = mix(mix(hash, shape->length), hash_store(shape));
        for (int j = 0; j < shape->dimensions; j++)
            hash = mix(mix(hash, shape->dimension[j].count), shape->dimension[j].stride);
    }
    return store->hash = hash | 1;
}

static bool have_equal_stores(const struct layout *one, const struct layout *other)
{
    const struct layout_store *ours = one->store, *theirs = other->store;
    if (ours == theirs)
        return true;
    if (!ours || !theirs || one->blocks != other->blocks ||
        ours->part_count != theirs->part_count || ours->shape_count != theirs->shape_count)
        return false;
    if (ours->part_count == 0)
        return memcmp(ours->list, theirs->list, one->blocks * sizeof *ours->list) == 0;
    for (int64_t i = 0; i < ours->shape_count; i++)
        if (!layout_repeats_alike(&ours->shapes[i], &theirs->shapes[i]) ||
            !have_equal_stores(&ours->shapes[i], &theirs->shapes[i]))
            return false;
    return memcmp(ours->parts, theirs->parts, ours->part_count * sizeof *ours->parts) == 0;
}

void layout_pool_share(struct layout_pool *pool, struct layout *layout)
{
    if (!layout->store)
        return;
    struct layout *known = map_find(&pool->layouts, hash_store(layout));
    if (!known) {
        known = resize_or_die(NULL, 1, sizeof *known);
        layout_copy(known, layout);
        map_put(&pool->layouts, hash_store(layout), known);
    } else if (have_equal_stores(known, layout)) {
        layout_release(layout);
        atomic_fetch_add(&known->store->references, 1);
        layout->store = known->store;
        layout->list = known->list;
    }
}

void layout_pool_release(struct layout_pool *pool)
{
    for (size_t i = 0; i < pool->layouts.capacity; i++) {
        struct layout *layout = pool->layouts.entries[i].value;
        if (layout)
            layout_release(layout);
        free(layout);
    }
    free(pool->layouts.entries);
}
