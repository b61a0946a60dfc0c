#include "job/guard.h"

#include "util/log.h"

#include <stdio.h>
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
    for (char **entry = environ; *entry; entry++) {
        const char *mark = guard_names_pmix_server(*entry) ? strstr(*entry, GUARD_MADE_UP) : NULL;
        if (!mark)
            continue;
        /* The entry keeps its variable and address, with the server's name put between them. */
        const char *address = strchr(*entry, '=') + 1, *name = mark + strlen(GUARD_MADE_UP);
        if (asprintf(entry, "%.*s%.*s;%.*s", (int)(address - *entry), *entry,
                     (int)strcspn(name, ";"), name, (int)(mark - address), address) < 0)
            log_fatal("out of memory.");
    }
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
