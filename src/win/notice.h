/* Short messages between the ranks of a window. They use a private communicator, since the
 * program may use or free its own while the window lives. */
#ifndef WIN_NOTICE_H
#define WIN_NOTICE_H

#include "win/window.h"

enum notice { NOTICE_BARRIER, NOTICE_POSTED, NOTICE_COMPLETED, NOTICES };

/* Each rank picks the tags that it receives on, so making a window takes no agreement. Under the
 * guard. */
int notice_take_tags(void);
void notice_give_tags(int first);

void notice_send(const struct window *window, int rank, enum notice notice, MPI_Request *request);
void notice_expect(const struct window *window, int rank, enum notice notice, MPI_Request *request);

/* Also orders our loads and stores with those of the other ranks. Without the guard. */
void notice_barrier(const struct window *window);

/* A barrier that returns the greatest of the ranks' values. */
int64_t notice_maximum(const struct window *window, int64_t value);

#endif
