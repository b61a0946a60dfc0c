/* Tells a GPU's memory from the host's, with no GPU library. It is what the kernel cannot copy for
 * us, whoever made the GPU. */
#ifndef MEMORY_DEVICE_H
#define MEMORY_DEVICE_H

#include <stdbool.h>

/* Whether the MPI library may be able to move a GPU's memory. */
extern bool device_is_possible;

/* Once the MPI library has started, by when one that supports a GPU has loaded its driver. */
void device_start(void);

/* Asks the kernel, unless the address tells. The caller holds the global lock. */
bool device_probe(const void *memory);

/* For every buffer, and so free of cost in a process without a GPU. */
static inline bool device_holds(const void *memory)
{
    return device_is_possible && device_probe(memory);
}

#endif
