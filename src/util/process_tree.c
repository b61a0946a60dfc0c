#include "util/process_tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int process_parent(int pid)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    /* "PID (NAME) STATE PARENT", where the name may hold anything. */
    const char *end_of_name = strrchr(text, ')');
    return end_of_name && strlen(end_of_name) > 4 ? (int)strtol(end_of_name + 4, NULL, 10) : 0;
}
