/* wraith-keeper COMMAND...: runs one process of a job, and sees that Hydra takes note of how it
 * ends.
 *
 * Once Hydra's proxy has passed a signal on, it reports status 0 for any process that it collects
 * after the node's last output has closed, and a dying process closes its output first. So a
 * sibling holds this process's output and its connection to the proxy until it has been collected.
 * Under any other launcher this only runs the command. */
#include "util/process_tree.h"

#include <err.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static pid_t proxy;
static int process; /* a descriptor for the process that runs the command */

/* The proxy signals the process's whole group, and so us too. */
static bool has_been_signalled(void)
{
    sigset_t pending;
    sigemptyset(&pending);
    sigpending(&pending);
    for (int number = 1; number <= SIGRTMAX; number++)
        if (sigismember(&pending, number) == 1)
            return true;
    return false;
}

/* The proxy looks for ended processes only when something wakes it, as this signal does. */
static int keep(void *unused)
{
    (void)unused;
    close(STDIN_FILENO);
    poll(&(struct pollfd){.fd = process, .events = POLLIN}, 1, -1);
    while (has_been_signalled() && getppid() == proxy &&
           syscall(SYS_pidfd_send_signal, process, 0, NULL, 0) == 0) {
        kill(proxy, SIGALRM);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return EXIT_SUCCESS;
}

/* As the proxy's child, it is out of the program's sight and is collected in its turn. */
static void start_keeper(void)
{
    static _Alignas(16) char stack[1 << 17];
    process = (int)syscall(SYS_pidfd_open, getpid(), 0);
    if (process < 0)
        return;
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    clone(keep, stack + sizeof stack, CLONE_PARENT | SIGCHLD, NULL);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        errx(2, "usage: wraith-keeper COMMAND...");
    proxy = getppid();
    if (process_is_named(proxy, "hydra_pmi_proxy"))
        start_keeper();
    execv(argv[1], argv + 1);
    err(127, "cannot run %s", argv[1]);
}
