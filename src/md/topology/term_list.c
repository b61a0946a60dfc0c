#include "md/topology/term_list.h"

#include "md/base/fatal.h"
#include "md/base/memory.h"

#include <stdlib.h>
#include <string.h>

void term_buffer_add(struct term_buffer *buffer, const int32_t *atoms, int32_t type)
{
    size_t length = buffer->width + 1;
    if (buffer->count >= INT32_MAX / (int)length)
        die("the system has more than %d terms of one kind.", buffer->count);
    buffer->records =
        reserve(buffer->records, &buffer->capacity, buffer->count + 1, length * sizeof(int32_t));
    int32_t *record = buffer->records + buffer->count++ * length;
    memcpy(record, atoms, buffer->width * sizeof(int32_t));
    record[buffer->width] = type;
}

struct term_list term_buffer_finish(struct term_buffer *buffer, int atom_count)
{
    struct term_list list = {.width = buffer->width, .count = buffer->count};
    if (list.count == 0)
        return list;

    /* A counting sort: first[] holds each atom's end, then moves back to its start. */
    size_t length = list.width + 1;
    list.records = allocate(list.count, length * sizeof(int32_t));
    list.first = allocate(atom_count + 1, sizeof(int32_t));
    for (int t = 0; t < list.count; t++)
        list.first[buffer->records[t * length]]++;
    for (int atom = 0; atom < atom_count; atom++)
        list.first[atom + 1] += list.first[atom];
    for (int t = list.count - 1; t >= 0; t--) {
        const int32_t *record = buffer->records + t * length;
        memcpy(list.records + --list.first[record[0]] * length, record, length * sizeof(int32_t));
    }
    free(buffer->records);
    *buffer = (struct term_buffer){.width = list.width};
    return list;
}
