/* Prints how much of a message is unread after the drain. The argument is the number of
 * milliseconds after which the message is read, or 0 for never. */
#include "util/drain.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

static int ends[2];

static void read_message(int number)
{
    char text[64];
    if (read(ends[0], text, sizeof text) < 0)
        _exit(number);
}

int main(int argc, char **argv)
{
    if (argc != 2 || pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0)
        return EXIT_FAILURE;
    fputs("last words", stderr);
    signal(SIGALRM, read_message);
    struct itimerval timer = {.it_value.tv_usec = 1000 * strtol(argv[1], NULL, 10)};
    setitimer(ITIMER_REAL, &timer, NULL);
    drain_standard_error();
    int unread = -1;
    ioctl(ends[0], FIONREAD, &unread);
    printf("%d\n", unread);
}
