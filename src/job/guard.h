/* wraith-run has added processes for ghosts, and a program that started MPI without Wraith would
 * take them for ranks. So wraith-guard bars each process's way to the launcher, and only we open
 * it.
 *
 * The bars are part of what MPI itself needs, so they reach whatever container it works in.
 * - PMI_FD becomes a decoy, on which a message waits with the real socket.
 * - Beside PMI_PORT, MPI would prefer PMI_FD. So that is made up, with GUARD_MADE_UP behind it.
 * - PMIx is told to use a component that does not exist, and prints its name. */
#ifndef JOB_GUARD_H
#define JOB_GUARD_H

#include <sys/socket.h>

/* PMIx would take a comma for the end of the name. */
#define GUARD_REFUSAL                                                                              \
    "wraith-run: the program has started MPI without Wraith and would take the ghosts for ranks. " \
    "Keep LD_PRELOAD and the installation visible in any script or container. Link MPI as a "      \
    "shared library. Or give --ghosts 0."

#define GUARD_PMIX_VARIABLE "PMIX_MCA_bfrops"
#define GUARD_MADE_UP " wraith"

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

/* Before MPI starts. */
void guard_lift(void);

#endif
