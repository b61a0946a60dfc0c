/* Short messages between the ranks of a window. They use a private communicator, since the
 * program may use or free its own while the window lives. */
#ifndef WIN_SYNC_MSG_H
#define WIN_SYNC_MSG_H

#include "win/window.h"

enum notice { NOTICE_BARRIER, NOTICE_POSTED, NOTICE_COMPLETED, NOTICE_CENSUS, NOTICES };

/* Each rank picks the tags that it receives on, so making a window takes no agreement. Under the
 * guard. */
int notice_take_tags(void);
void notice_give_tags(int first);

/* Returns the one on which `rank` receives. */
int notice_tag(const struct window *window, int rank, enum notice notice);

#define NOTICE_AWAITED "word from rank %d, which must call %s"

/* A notice on its way to or from a rank. */
struct exchange {
    MPI_Request request;
    int rank;
};

struct exchange notice_send(const struct window *window, int rank, enum notice notice);
struct exchange notice_expect(const struct window *window, int rank, enum notice notice);

/* `call` names what the other ranks must do, for a wait that is stuck. These are called without the
 * guard. */
void notice_await(const struct window *window, int count, struct exchange *exchanges,
                  const char *call);

/* Also orders our loads and stores with those of the other ranks. */
void notice_barrier(const struct window *window, const char *call);

/* A barrier that returns the greatest of the ranks' values. */
int64_t notice_maximum(const struct window *window, int64_t value, const char *call);

#endif
