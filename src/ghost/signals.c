#include "ghost/signals.h"

#include "node/ancestry.h"
#include "node/base.h"
#include "node/job.h"

#include <signal.h>
#include <unistd.h>

/* Nearest first. The list ends in zeros. */
static int ancestors[16];
static size_t agent; /* the launcher's: the nearest that also started our node's ranks */

/* Returns the length of the list for any other process. */
static size_t place_of(int pid)
{
    size_t place = 0;
    while (place < COUNT_OF(ancestors) && ancestors[place] != pid)
        place++;
    return place;
}

static void find_ancestors(void)
{
    ancestors[0] = getppid();
    for (size_t i = 1; i < COUNT_OF(ancestors); i++)
        ancestors[i] = ancestry_parent_of(ancestors[i - 1]);
    int pid = job.processes[job_first_process(job.processes[job.self].node)].pid;
    while (pid && place_of(pid) == COUNT_OF(ancestors))
        pid = ancestry_parent_of(pid);
    agent = place_of(pid);
}

/* A terminal's signals come from the kernel, and those from outside our container have no sender.
 * Beyond the agent, an ancestor of another user is a batch system's daemon, and one of our own is
 * the shell or script that started the job. */
static bool is_forwarded(const siginfo_t *info)
{
    size_t place = place_of(info->si_pid);
    if (info->si_code == SI_KERNEL || info->si_pid == 0)
        return true;
    return place < COUNT_OF(ancestors) && (place <= agent || info->si_uid != getuid());
}

static void end_unless_forwarded(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (is_forwarded(info))
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void signals_leave_to_ranks(void)
{
    static const int notices[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    static const int requests[] = {SIGHUP, SIGINT, SIGTERM};
    find_ancestors();
    for (size_t i = 0; i < COUNT_OF(notices); i++)
        signal(notices[i], SIG_IGN);
    struct sigaction action = {.sa_sigaction = end_unless_forwarded,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct sigaction old;
        /* What the ranks ignore, as under nohup, so do we. */
        if (sigaction(requests[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(requests[i], &action, NULL);
    }
}
