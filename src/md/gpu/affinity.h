/* Where the processes of a host run, which decides the GPU that each takes. */
#ifndef MD_GPU_AFFINITY_H
#define MD_GPU_AFFINITY_H

#include <sched.h>

/* The cores of the processes that choose before this one, and last its own. A count of 0 stands for
 * a process that is alone and has no preference. */
struct gpu_affinity {
    int count;
    const cpu_set_t *cores;
};

#endif
