/* An operation in the MPI library's hands cannot be recalled, and where the network needs the
 * target's help it counts on the target's progress thread. So an origin hands one over only for a
 * LEASE after it has heard that this thread has never been paused. Callers hold the native lock. */
#ifndef THREAD_LEASE_H
#define THREAD_LEASE_H

#include "util/base.h"

#include <stdatomic.h>

#define LEASE (8 * MILLISECOND)

/* `has_paused` is where the ghosts look. */
void lease_publish(atomic_bool *has_paused);

/* From now on origins may hold one. */
void lease_offer(void);

/* Before a return to the program that may leave a veto standing. The first time that one does, this
 * serves the MPI library until every lease is over. */
void lease_end_if_paused(void);

#endif
