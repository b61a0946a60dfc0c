/* Lets a waiting rank apply a neighbour's operation to its private memory, which the neighbour can
 * reach only by system calls. Nothing here needs MPI or the global lock. test/models/mailbox.pml
 * and mail_ring.pml are the models. */
#ifndef TARGET_MAILBOX_H
#define TARGET_MAILBOX_H

#include "target/apply.h"

enum mail_state { MAIL_NONE, MAIL_POSTED, MAIL_TAKEN, MAIL_APPLIED, MAIL_DECLINED };

enum { MAIL_SIZE = 64 * 1024, MAIL_BLOCKS = 4096 };

/* A long contiguous operation goes through a ring, so that both ranks copy at once. */
enum { RING_SLOTS = 8, RING_SLOT_SIZE = 8 * 1024 };

struct mail_ring {
    _Alignas(64) _Atomic uint64_t posted; /* slots, ever */
    /* The rank raises it by one, or the origin to `posted`, which takes the rest back. */
    _Alignas(64) _Atomic uint64_t claimed;
    struct ring_slot {
        _Alignas(64) atomic_uchar state; /* MAIL_POSTED until it is applied or declined */
        bool is_dynamic;
        struct action action;
        int64_t position, bytes;
        _Alignas(64) char data[RING_SLOT_SIZE]; /* the origin's, and then what is fetched */
    } slots[RING_SLOTS];
};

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

    struct mail_ring ring;
};

/* Applies what has been posted, if anything, and returns whether it has. */
bool mailbox_serve(struct mailbox *own, struct latch *stripes);

/* Returns where the fetched data goes. */
static inline char *mailbox_result(struct mailbox *mailbox)
{
    return mailbox->data + round_up(action_supply(mailbox->action, mailbox->bytes), 16);
}

static inline char *ring_slot_result(struct ring_slot *slot)
{
    return slot->data + round_up(action_supply(slot->action, slot->bytes), 16);
}

#endif
