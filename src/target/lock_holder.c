#include "target/lock_holder.h"

#include "job/job.h"

#include <stdio.h>

void keeper_explain(const struct wait *wait, MPI_Win window, const struct control *control,
                    enum entrant entrant, int client)
{
    char behalf[48] = "", keeper[48] = "others share it, or are ahead in the queue";
    if (client != NO_PROCESS)
        snprintf(behalf, sizeof behalf, " on behalf of rank %d", job.processes[client].rank);
    int writer = control->writer;
    if (writer)
        snprintf(keeper, sizeof keeper, "rank %d holds it exclusively",
                 job.processes[writer - 1].rank);
    stuck_say(wait, window, "%s lock on rank %d%s: %s",
              entrant == ENTRANT_WRITER ? "an exclusive" : "a shared",
              job.processes[control->owner].rank, behalf, keeper);
}
