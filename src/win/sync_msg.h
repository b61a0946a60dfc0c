/* Short messages between the ranks of a window. They use `job.users`, since the
 * program may use or free its own while the window lives. Callers hold the global lock, which
 * waiting drops. */
#ifndef WIN_SYNC_MSG_H
#define WIN_SYNC_MSG_H

#include "win/window.h"

enum sync_kind { SYNC_BARRIER, SYNC_POSTED, SYNC_COMPLETED, SYNC_VOTE, SYNC_KINDS };

/* No window has these. */
enum { SYNC_TAG_OF_BARRIERS, SYNC_TAG_OF_NOTICES, SYNC_FIRST_TAG };

/* Each rank picks the tags that it receives on, so making a window takes no agreement. */
int sync_msg_take_tags(void);
void sync_msg_give_tags(int first);

/* Returns the one on which `rank` receives. */
int sync_msg_tag(const struct window *window, int rank, enum sync_kind kind);

#define SYNC_AWAITED "word from rank %d, which must call %s"

/* One on its way to or from a rank. */
struct sync_msg {
    MPI_Request request;
    int rank;
};

struct sync_msg sync_msg_send(const struct window *window, int rank, enum sync_kind kind);
struct sync_msg sync_msg_expect(const struct window *window, int rank, enum sync_kind kind);

/* Ends a receive. Returns false if its message had come. */
bool sync_msg_cancel(MPI_Request *request);

/* `call` names what the other ranks must do, for a wait that is stuck. */
void sync_msg_await(const struct window *window, int count, struct sync_msg *msgs,
                    const char *call);

/* Also orders our loads and stores with those of the other ranks. */
void sync_barrier(struct window *window, const char *call);

/* A barrier that returns the greatest of the ranks' values. */
int64_t sync_maximum(struct window *window, int64_t value, const char *call);

/* The rank that gets our first message of a barrier. */
static inline int sync_first_partner(const struct window *window)
{
    return window->rank + 1 < window->size ? window->rank + 1 : 0;
}

/* sync_maximum for a fence, in which a batch may stand in for anyone's first message. `is_carried`
 * says that ours has, and then the value must be 0. */
int64_t sync_fence(struct window *window, int64_t value, bool is_carried);

#endif
