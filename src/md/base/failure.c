#include "md/base/failure.h"

#include "md/base/collective.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char failure[1024];

bool fail(const char *format, ...)
{
    char text[sizeof failure];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(failure, text, sizeof failure);
    return false;
}

bool failure_agree(bool ok, MPI_Comm comm)
{
    int first = INT_MAX;
    if (!ok)
        MPI_Comm_rank(comm, &first);
    collective_reduce(&first, 1, MPI_INT, MPI_MIN, comm);
    if (first == INT_MAX)
        return true;
    collective_broadcast(failure, sizeof failure, MPI_CHAR, first, comm);
    return false;
}
