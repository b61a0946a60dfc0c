/* How much more the kernel would let us have. It kills a process that takes too much shared
 * memory rather than refuse it, so we ask first. */
#ifndef WIN_HEADROOM_H
#define WIN_HEADROOM_H

#include <stdint.h>

/* Bytes left on this host and in our control group. */
int64_t headroom_of_memory(void);

/* The size to which a file of ours may grow. */
int64_t headroom_of_file(void);

#endif
