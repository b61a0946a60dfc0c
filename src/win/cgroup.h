/* The memory limits that a batch system or container has set, in either version of control
 * groups. */
#ifndef WIN_CGROUP_H
#define WIN_CGROUP_H

#include <stdint.h>

/* More than any machine has, and small enough to multiply by 1024. */
#define CGROUP_UNLIMITED (INT64_MAX / 2048)

/* Returns how many more bytes the group of this process, and each above it, may use. `proc` is
 * where procfs is mounted, and the same in every call. The caller holds the guard. */
int64_t cgroup_headroom(const char *proc);

/* Returns the number after `label` in a file of one figure per line, or `otherwise`. */
int64_t cgroup_read_figure(const char *folder, const char *name, const char *label,
                           int64_t otherwise);

#endif
