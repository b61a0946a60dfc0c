/* Short messages between the ranks of a window. They use `job.users`, since the
 * program may use or free its own while the window lives. Callers hold the global lock, which
 * waiting drops. */
#ifndef WIN_SYNC_MSG_H
#define WIN_SYNC_MSG_H

#include "win/window.h"

enum sync_kind { SYNC_BARRIER, SYNC_POSTED, SYNC_COMPLETED, SYNC_VOTE, SYNC_KINDS };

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

/* `call` names what the other ranks must do, for a wait that is stuck. */
void sync_msg_await(const struct window *window, int count, struct sync_msg *msgs,
                    const char *call);

/* Also orders our loads and stores with those of the other ranks. */
void sync_barrier(const struct window *window, const char *call);

/* A barrier that returns the greatest of the ranks' values. */
int64_t sync_maximum(const struct window *window, int64_t value, const char *call);

#endif
