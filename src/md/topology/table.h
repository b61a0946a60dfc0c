/* A hash table whose entries are numbered in the order of their arrival. */
#ifndef MD_TOPOLOGY_TABLE_H
#define MD_TOPOLOGY_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Unused parts must be 0. */
union key {
    int32_t types[8];
    char name[32];
    double numbers[4];
};

/* Set value_size, which may be 0, and leave the rest 0. */
struct table {
    size_t value_size;
    int count, capacity;
    union key *keys;
    char *values;
    int *slots; /* 2 * capacity of them, each an entry's number + 1, or 0 */
};

/* The entry's number, or -1. */
int table_find(const struct table *table, const union key *key);

/* The entry's number. A new entry's value is all zero bytes. */
int table_add(struct table *table, const union key *key);

/* Valid until the next table_add(). */
void *table_value(const struct table *table, int entry);

void table_free(struct table *table);

#endif
