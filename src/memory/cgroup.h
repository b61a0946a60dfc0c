/* The memory limits that a batch system or container has set, in either version of control
 * groups. */
#ifndef MEMORY_CGROUP_H
#define MEMORY_CGROUP_H

#include <stdint.h>

/* In bytes, or PROCFILE_UNLIMITED. */
struct cgroup_room {
    int64_t limit, unused;
};

/* Returns the least that the group of this process, and each above it, has. `proc` is where procfs
 * is mounted, and the same in every call. The first call must not overlap another. */
struct cgroup_room cgroup_room(const char *proc);

#endif
