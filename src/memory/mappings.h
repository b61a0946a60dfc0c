/* Whether this process has memory at some of its own addresses. A program may have unmapped what is
 * still in a window, and only the kernel knows. The global lock is not needed. */
#ifndef MEMORY_MAPPINGS_H
#define MEMORY_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>

/* Opens the file that is asked, which otherwise happens at the first question. */
void mappings_prepare(void);

/* Returns whether all from `low` up to `high` may be read, and with `writes` written. Before Linux
 * 6.11 it sees holes, but no protection. It takes a system call for each mapping, though only
 * once in a wait, and in a long run of short waits only every 20 microseconds. */
bool mappings_allow(int64_t low, int64_t high, bool writes);

#endif
