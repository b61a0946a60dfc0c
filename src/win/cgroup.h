/* The memory limits that a batch system or container has set, in either version of control
 * groups. */
#ifndef WIN_CGROUP_H
#define WIN_CGROUP_H

#include <stdint.h>

/* Returns how many more bytes the group of this process, and each above it, may use, or
 * PROCFILE_UNLIMITED. `proc` is where procfs is mounted, and the same in every call. The caller
 * holds the guard. */
int64_t cgroup_headroom(const char *proc);

#endif
