/* A hash table from MPI handles, which are integers in one MPI and pointers in another, to our
 * own objects. Start it zeroed. */
#ifndef UTIL_MAP_H
#define UTIL_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_entry {
    uintptr_t key;
    void *value; /* NULL marks a free entry */
};

struct map {
    struct map_entry *entries;
    size_t capacity; /* a power of two, at least twice `count` */
    size_t count;
};

static inline size_t map_home(const struct map *map, uintptr_t key)
{
    return (size_t)((key * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & (map->capacity - 1);
}

/* Returns the key's entry, or the free one where it would go. */
static inline struct map_entry *map_probe(const struct map *map, uintptr_t key)
{
    size_t at = map_home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

/* Returns NULL for an unknown key. */
static inline void *map_find(const struct map *map, uintptr_t key)
{
    return map->count ? map_probe(map, key)->value : NULL;
}

/* Adds the key or replaces its value, which must not be NULL. */
void map_put(struct map *map, uintptr_t key, void *value);

/* Does nothing for an unknown key. */
void map_remove(struct map *map, uintptr_t key);

#endif
