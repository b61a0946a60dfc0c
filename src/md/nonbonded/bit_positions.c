#include "md/nonbonded/bit_positions.h"

bit_position_list bit_positions[256];

__attribute__((constructor)) static void fill_bit_positions(void)
{
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0, count = 0; bit < 8; bit++)
            if (byte >> bit & 1)
                bit_positions[byte][count++] = (uint16_t)bit;
}
