/* Letting last words reach the user. Only a header, since the bundled programs need it as well and
 * do not link the library. */
#ifndef UTIL_DRAIN_H
#define UTIL_DRAIN_H

#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* On a terminal or a socket, FIONREAD would count what there is for us to read instead. */
static inline bool drain_is_pending(void)
{
    struct stat status;
    int unread;
    return fstat(STDERR_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
           ioctl(STDERR_FILENO, FIONREAD, &unread) == 0 && unread > 0;
}

/* Call between a message and an abort, at which MPICH's launcher drops whatever it has not yet read
 * from our standard error. Takes from 0.1 s to 2 s. */
static inline void drain_standard_error(void)
{
    int naps = 0;
    do
        usleep(100000);
    while (++naps < 20 && drain_is_pending());
}

#endif
