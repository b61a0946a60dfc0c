#include "ghost/signals.h"

#include "node/ancestry.h"
#include "node/base.h"

#include <signal.h>
#include <unistd.h>

static int ancestors[16];

/* The launcher's agent is an ancestor, and a terminal's signals come from the kernel. Anyone else
 * who asks us to end means it. */
static void end_unless_forwarded(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code == SI_KERNEL)
        return;
    for (size_t i = 0; i < COUNT_OF(ancestors); i++)
        if (info->si_pid == ancestors[i])
            return;
    signal(number, SIG_DFL);
    raise(number);
}

void signals_leave_to_ranks(void)
{
    static const int notices[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    static const int requests[] = {SIGHUP, SIGINT, SIGTERM};
    /* The list ends in zeros, which also stand for a sender outside our container. */
    ancestors[0] = getppid();
    for (size_t i = 1; i < COUNT_OF(ancestors); i++)
        ancestors[i] = ancestry_parent_of(ancestors[i - 1]);
    for (size_t i = 0; i < COUNT_OF(notices); i++)
        signal(notices[i], SIG_IGN);
    struct sigaction action = {.sa_sigaction = end_unless_forwarded,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        sigaction(requests[i], &action, NULL);
}
