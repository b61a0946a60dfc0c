#include "util/map.h"

#include "util/log.h"

#include <stdlib.h>

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 64;
    map->entries = allocate_or_die(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *map_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void map_put(struct map *map, uintptr_t key, void *value)
{
    if (2 * (map->count + 1) > map->capacity)
        grow(map);
    struct map_entry *entry = map_probe(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

void map_remove(struct map *map, uintptr_t key)
{
    if (!map_find(map, key))
        return;
    struct map_entry *entry = map_probe(map, key);
    entry->value = NULL;
    map->count--;
    /* The gap would hide the entries that were pushed past it, so place those anew. */
    size_t mask = map->capacity - 1;
    for (size_t at = (entry - map->entries + 1) & mask; map->entries[at].value;
         at = (at + 1) & mask) {
        struct map_entry moved = map->entries[at];
        map->entries[at].value = NULL;
        *map_probe(map, moved.key) = moved;
    }
}
