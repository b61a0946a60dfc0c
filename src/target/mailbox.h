/* Lets a waiting rank apply a neighbour's operation to its private memory, which the neighbour can
 * reach only by system calls. Nothing here needs MPI or the global lock. test/models/mailbox.pml is
 * the model. */
#ifndef TARGET_MAILBOX_H
#define TARGET_MAILBOX_H

#include "target/apply.h"

enum mail_state { MAIL_NONE, MAIL_POSTED, MAIL_TAKEN, MAIL_APPLIED, MAIL_DECLINED };

enum { MAIL_SIZE = 64 * 1024, MAIL_BLOCKS = 4096 };

struct mailbox {
    atomic_bool is_held; /* by the one origin that may write the rest */
    int list_origin;     /* with `list_serial`, whose datatype `list` is */
    int64_t list_serial;

    /* A short operation is all in this cache line. Positions are the rank's addresses. */
    _Alignas(64) atomic_uchar state;
    bool is_flat;
    bool is_dynamic; /* its window */
    struct action action;
    int64_t position, bytes;
    _Alignas(16) char data[MAIL_SIZE]; /* the origin's, and then what is fetched */

    /* Unless it is flat: the operation is on the `bytes` that follow `skip`, from `position`. */
    int64_t skip;
    struct layout layout;
    struct block list[MAIL_BLOCKS];
};

/* Applies what has been posted, if anything, and returns whether it has. */
bool mailbox_serve(struct mailbox *own, struct latch *stripes);

/* Returns where the fetched data goes. */
static inline char *mailbox_result(struct mailbox *mailbox)
{
    return mailbox->data + round_up(action_supply(mailbox->action, mailbox->bytes), 16);
}

#endif
