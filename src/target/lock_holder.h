/* Who keeps a window's lock from those that wait for it. */
#ifndef TARGET_LOCK_HOLDER_H
#define TARGET_LOCK_HOLDER_H

#include "target/control.h"

/* Once `process` has got the lock. */
static inline void lock_holder_note(struct control *control, enum lock_mode mode, int process)
{
    if (mode == MODE_EXCLUSIVE)
        atomic_store_explicit(&control->writer, process + 1, memory_order_relaxed);
}

/* Before it is released. */
static inline void lock_holder_forget(struct control *control, enum lock_mode mode)
{
    if (mode == MODE_EXCLUSIVE)
        atomic_store_explicit(&control->writer, 0, memory_order_relaxed);
}

/* For a wait that stuck.h finds due. A ghost names the `client` that it waits on behalf of, and a
 * rank gives NO_PROCESS. */
void lock_holder_explain(const struct stuck *stuck, MPI_Win window, const struct control *control,
                         enum lock_mode mode, int client);

#endif
