/* Who started whom. */
#ifndef UTIL_PROCESS_TREE_H
#define UTIL_PROCESS_TREE_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Returns 0 at the top, or on failure. */
int process_parent(int pid);

/* The kernel keeps 15 characters of a name. */
static inline bool process_is_named(int pid, const char *name)
{
    char text[64];
    snprintf(text, sizeof text, "/proc/%d/comm", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return false;
    size_t length = strlen(name);
    bool is_named = fgets(text, sizeof text, file) && strncmp(text, name, length) == 0 &&
                    strcmp(text + length, "\n") == 0;
    fclose(file);
    return is_named;
}

#endif
