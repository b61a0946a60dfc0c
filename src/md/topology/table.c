#include "md/topology/table.h"

#include "md/base/memory.h"

#include <stdlib.h>
#include <string.h>

static int *slot_for(const struct table *table, const union key *key)
{
    uint64_t hash = 0;
    for (int i = 0; i < 8; i++) {
        hash = (hash + (uint32_t)key->types[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    for (;; hash++) {
        int *slot = &table->slots[hash & (2 * table->capacity - 1)];
        if (!*slot || memcmp(table->keys[*slot - 1].name, key->name, sizeof key->name) == 0)
            return slot;
    }
}

static void grow(struct table *table)
{
    table->capacity = table->capacity ? 2 * table->capacity : 64;
    size_t keys = table->count, values = table->count;
    table->keys = reserve(table->keys, &keys, table->capacity, sizeof *table->keys);
    table->values = reserve(table->values, &values, table->capacity, table->value_size);
    free(table->slots);
    table->slots = allocate(2 * table->capacity, sizeof *table->slots);
    for (int entry = 0; entry < table->count; entry++)
        *slot_for(table, &table->keys[entry]) = entry + 1;
}

int table_find(const struct table *table, const union key *key)
{
    return table->count ? *slot_for(table, key) - 1 : -1;
}

int table_add(struct table *table, const union key *key)
{
    if (table->count == table->capacity)
        grow(table);
    int *slot = slot_for(table, key);
    if (!*slot) {
        table->keys[table->count] = *key;
        memset(table_value(table, table->count), 0, table->value_size);
        *slot = ++table->count;
    }
    return *slot - 1;
}

void *table_value(const struct table *table, int entry)
{
    return table->values + entry * table->value_size;
}

void table_free(struct table *table)
{
    free(table->keys);
    free(table->values);
    free(table->slots);
    *table = (struct table){.value_size = table->value_size};
}
