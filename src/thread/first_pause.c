#include "thread/first_pause.h"

#include "job/job.h"
#include "job/progress.h"
#include "thread/native_lock.h"

static struct {
    atomic_bool has_come;
    void (*_Atomic prepare)(void);
} first_pause;

void first_pause_watch(void (*prepare)(void))
{
    first_pause.prepare = prepare;
}

/* A callback can be running inside a poll only under an earlier veto. */
void first_pause_check(void)
{
    if (native_lock.vetoes && job.active && !progress_is_running &&
        !atomic_exchange(&first_pause.has_come, true) && first_pause.prepare)
        first_pause.prepare();
}

bool first_pause_has_come(void)
{
    return first_pause.has_come;
}
