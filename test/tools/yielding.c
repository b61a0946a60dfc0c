/* Preloaded into MPICH, whose waits spin in UCX. A test's job has more processes than a small
 * machine has cores, so each wait would cost a time slice. This makes a process that has found
 * nothing for a while give way, as Open MPI does of its own accord on a crowded host. */
#include <dlfcn.h>
#include <sched.h>

enum { EMPTY_POLLS = 100 };

typedef unsigned progress_function(void *worker);

unsigned ucp_worker_progress(void *worker)
{
    static _Thread_local progress_function *progress;
    static _Thread_local int empty_polls;
    /* RTLD_NEXT would miss a UCX that was loaded with RTLD_LOCAL. */
    if (!progress)
        progress = (progress_function *)dlsym(dlopen("libucp.so.0", RTLD_LAZY), __func__);
    unsigned events = progress(worker);
    empty_polls = events ? 0 : empty_polls + 1;
    if (empty_polls == EMPTY_POLLS) {
        empty_polls = 0;
        sched_yield();
    }
    return events;
}
