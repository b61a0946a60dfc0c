#include "target/lock_holder.h"

#include "job/job.h"

#include <stdio.h>

void lock_holder_explain(const struct stuck *stuck, MPI_Win window, const struct control *control,
                         enum lock_mode mode, int client)
{
    char behalf[48] = "", holder[48] = "others share it, or are ahead in the queue";
    if (client != NO_PROCESS)
        snprintf(behalf, sizeof behalf, " on behalf of rank %d", job.processes[client].rank);
    int writer = control->writer;
    if (writer)
        snprintf(holder, sizeof holder, "rank %d holds it exclusively",
                 job.processes[writer - 1].rank);
    stuck_say(stuck, window, "%s lock on rank %d%s: %s",
              mode == MODE_EXCLUSIVE ? "an exclusive" : "a shared",
              job.processes[control->owner].rank, behalf, holder);
}
