#include "ghost/signals.h"

#include "util/base.h"

#include <signal.h>

void signals_leave_to_ranks(void)
{
    static const int sync_msgs[] = {SIGHUP,  SIGINT,  SIGQUIT,   SIGTERM, SIGUSR1, SIGUSR2,
                                    SIGALRM, SIGXCPU, SIGVTALRM, SIGPROF, SIGIO,   SIGPWR,
                                    SIGPIPE, SIGURG,  SIGWINCH,  SIGCONT};
    for (size_t i = 0; i < COUNT_OF(sync_msgs); i++)
        signal(sync_msgs[i], SIG_IGN);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        signal(number, SIG_IGN);
    /* A ghost that stops while its ranks run on would stall them. One that runs on only sleeps. */
    signal(SIGTSTP, SIG_IGN);
}
