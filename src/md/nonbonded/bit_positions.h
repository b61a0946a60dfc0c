/* Turns a mask into a list with one load. */
#ifndef MD_NONBONDED_BIT_POSITIONS_H
#define MD_NONBONDED_BIT_POSITIONS_H

#include <stdint.h>

typedef uint16_t bit_position_list __attribute__((vector_size(16)));

/* For each byte, the positions of its set bits, lowest first. Filled before main() runs. */
extern bit_position_list bit_positions[256];

#endif
