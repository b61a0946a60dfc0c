#include "md/base/fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void (*fatal_end_job)(void);

void die(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "wraith-md: %s\n", text);
    if (fatal_end_job)
        fatal_end_job();
    exit(EXIT_FAILURE);
}
