/* wraith-run has added processes for ghosts, and a program that started MPI without Wraith would
 * take them for ranks. So wraith-guard bars each process's way to the launcher, and only we open
 * it.
 *
 * The bars are part of what MPI itself needs, so they reach whatever container it works in.
 * - PMI_FD becomes a decoy, on which a message waits with the real socket.
 * - Beside PMI_PORT, MPI would prefer PMI_FD. So that is made up, with GUARD_MADE_UP behind it.
 * - A PMIx server's "NAME;ADDRESS" becomes "ADDRESS", GUARD_MADE_UP and "NAME;DECOY". */
#ifndef JOB_GUARD_H
#define JOB_GUARD_H

#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

#define GUARD_MADE_UP "+wraith+"

enum { GUARD_MARK = 'W' };

/* The message on the decoy: GUARD_MARK and a descriptor. */
struct guard_message {
    char mark;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
};

static inline void guard_message_init(struct guard_message *message)
{
    *message = (struct guard_message){
        .data = {&message->mark, sizeof message->mark},
        .header = {.msg_iov = &message->data,
                   .msg_iovlen = 1,
                   .msg_control = message->control,
                   .msg_controllen = sizeof message->control},
    };
}

/* Of an entry of the environment. There is such a variable for each version of the protocol. */
static inline bool guard_names_pmix_server(const char *entry)
{
    static const char name[] = "PMIX_SERVER_URI";
    const char *value = strchr(entry, '=');
    return strncmp(entry, name, strlen(name)) == 0 && value && strstr(value, ";tcp");
}

/* Before MPI starts. */
void guard_lift(void);

#endif
