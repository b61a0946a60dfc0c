#include "util/log.h"

#include "util/drain.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((format(printf, 1, 0))) static void print(const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    dprintf(STDERR_FILENO, "wraith: %s\n", text);
}

void log_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
}

void log_abort(int status)
{
    drain_standard_error();
    int started = 0;
    PMPI_Initialized(&started);
    if (started)
        PMPI_Abort(MPI_COMM_WORLD, status);
    _exit(status); /* MPICH 5 only asks its launcher to end the job, and returns */
}

void log_fatal(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print(format, arguments);
    va_end(arguments);
    log_abort(EXIT_FAILURE);
}

void log_corruption(int sender, const char *fault)
{
    log_fatal("a ghost has had a corrupt message from process %d: %s. That process has overwritten "
              "Wraith's memory, or has loaded another version of it.",
              sender, fault);
}

static void *checked(void *memory, size_t count, size_t size)
{
    if (!memory)
        log_fatal("out of memory: cannot allocate %s", log_size((double)count * (double)size).text);
    return memory;
}

void *allocate_or_die(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size), count, size);
}

void *resize_or_die(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size), count, size);
}

struct size_text log_size(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1024;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return size;
}
