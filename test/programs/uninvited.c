/* A preload for the hand-over of the arenas. With UNINVITED=caller, a process that is not of the
 * job calls the hub before any that is, and leaves in the file "uninvited" how many bytes it got.
 * With UNINVITED=refused, process 2 of the job cannot call. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool applies(const char *mode, int line)
{
    int type = 0;
    const char *chosen = getenv("UNINVITED");
    getsockopt(line, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    return type == SOCK_SEQPACKET && chosen && strcmp(chosen, mode) == 0;
}

static _Noreturn void call(int listener, int has_called)
{
    struct sockaddr_un name;
    socklen_t length = sizeof name;
    int line = socket(AF_UNIX, SOCK_SEQPACKET, 0), file = creat("uninvited", 0644);
    alarm(30);
    if (getsockname(listener, (struct sockaddr *)&name, &length) != 0 ||
        connect(line, (struct sockaddr *)&name, length) != 0)
        _exit(EXIT_FAILURE);
    close(listener);
    close(has_called);
    dprintf(file, "%zd\n", recv(line, &(char){0}, 1, 0));
    _exit(EXIT_SUCCESS);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int listen(int line, int backlog)
{
    int error = NEXT(listen)(line, backlog), ends[2];
    if (error || !applies("caller", line) || pipe(ends) != 0)
        return error;
    if (fork() == 0)
        call(line, ends[1]);
    close(ends[1]);
    return (int)read(ends[0], &(char){0}, 1);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int connect(int line, __CONST_SOCKADDR_ARG name, socklen_t length)
{
    const char *process = getenv(getenv("PMI_RANK") ? "PMI_RANK" : "PMIX_RANK");
    if (!applies("refused", line) || !process || strcmp(process, "2") != 0)
        return NEXT(connect)(line, name, length);
    errno = ECONNREFUSED;
    return -1;
}
