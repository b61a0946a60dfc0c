#include "md/base/say.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>

static void print_line(const char *label, const char *format, va_list arguments)
{
    int started, rank = 0;
    MPI_Initialized(&started);
    if (started)
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank != 0)
        return;
    printf("%s: ", label);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
}

void say_line(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(label, format, arguments);
    va_end(arguments);
}

void say_info(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("Info", format, arguments);
    va_end(arguments);
}

void say_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("Warning", format, arguments);
    va_end(arguments);
}
