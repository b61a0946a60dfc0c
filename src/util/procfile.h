/* The text files in which the kernel describes itself, under /proc and /sys. */
#ifndef UTIL_PROCFILE_H
#define UTIL_PROCFILE_H

#include <stdint.h>
#include <stdio.h>

/* More than any machine has, and small enough to multiply by 1024. */
#define PROCFILE_UNLIMITED (INT64_MAX / 2048)

/* Returns NULL if it cannot be read. */
FILE *procfile_open(const char *folder, const char *name);

/* Returns the number after `label` in a file of one figure per line, up to PROCFILE_UNLIMITED, or
 * `otherwise`. */
int64_t procfile_figure(const char *folder, const char *name, const char *label, int64_t otherwise);

#endif
