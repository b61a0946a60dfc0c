#include "job/guard.h"

#include "util/base.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A launcher says nothing before it is asked. The message stays, so that the real socket is open
 * for as long as a script around us holds the decoy. */
static void replace_decoy(int decoy)
{
    struct guard_message message;
    guard_message_init(&message);
    if (recvmsg(decoy, &message.header, MSG_PEEK | MSG_DONTWAIT) != 1)
        return;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);
    if (!rights || rights->cmsg_type != SCM_RIGHTS)
        return;
    int real;
    memcpy(&real, CMSG_DATA(rights), sizeof real);
    if (message.mark == GUARD_MARK) {
        shutdown(decoy, SHUT_WR);
        dup2(real, decoy);
    }
    close(real);
}

static void open_way_to_pmix(void)
{
    const char *component = getenv(GUARD_PMIX_VARIABLE);
    if (component && strcmp(component, GUARD_REFUSAL) == 0)
        unsetenv(GUARD_PMIX_VARIABLE);
}

/* A script may start a job of its own, whose launcher needs PMIx but starts no MPI. */
__attribute__((constructor)) static void let_launchers_pass(void)
{
    static const char *const names[] = {"mpiexec", "mpirun", "orterun", "prte", "prun", "srun"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(program_invocation_short_name, names[i], strlen(names[i])) == 0)
            open_way_to_pmix();
}

void guard_lift(void)
{
    const char *descriptor = getenv("PMI_FD");
    if (descriptor && strstr(descriptor, GUARD_MADE_UP))
        unsetenv("PMI_FD");
    else if (descriptor)
        replace_decoy((int)strtol(descriptor, NULL, 10));
    open_way_to_pmix();
}
