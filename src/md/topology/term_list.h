/* Collects terms in any order, and makes a struct term_list of them. */
#ifndef MD_TOPOLOGY_TERM_LIST_H
#define MD_TOPOLOGY_TERM_LIST_H

#include "md/system.h"

#include <stddef.h>

/* Set the width, and leave the rest 0. */
struct term_buffer {
    int width, count;
    size_t capacity;
    int32_t *records;
};

void term_buffer_add(struct term_buffer *buffer, const int32_t *atoms, int32_t type);

/* Frees the buffer. Terms with the same first atom keep their order. */
struct term_list term_buffer_finish(struct term_buffer *buffer, int atom_count);

#endif
