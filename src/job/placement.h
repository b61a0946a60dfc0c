/* Puts the ghosts on cores. */
#ifndef JOB_PLACEMENT_H
#define JOB_PLACEMENT_H

#include <stdbool.h>

/* Collective over all processes. Binds the ghosts, deals the ranks out to them, and sets
 * `job.oversubscribed`. Returns whether this process is a ghost with a core of its own. */
bool placement_bind(void);

#endif
