/* How much more memory this process can take without the kernel ending some process for it. */
#ifndef MEMORY_HEADROOM_H
#define MEMORY_HEADROOM_H

#include <stdbool.h>
#include <stdint.h>

/* What the host and the control group have free, less a reserve for the job to go on with. */
int64_t headroom_of_memory(void);

/* What they would have free if nothing were in use. */
int64_t headroom_capacity(void);

/* Returns whether every process of the host could have `size` bytes several times over, and seldom
 * needs a look to say so. Under the global lock, like the next. */
bool headroom_is_ample(int64_t size);

/* Notes that a block has been freed, which puts off the next look. */
void headroom_refund(int64_t size);

/* The limit on the size of a file, which applies to shared memory too. */
int64_t headroom_of_file(void);

#endif
