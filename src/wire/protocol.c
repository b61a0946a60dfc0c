#include "wire/protocol.h"

#include "util/log.h"

void message_number(struct header *header, int ghost)
{
    static uint16_t *sent; /* by ghost */
    if (!sent)
        sent = allocate_or_die(job.size - job.ranks, sizeof *sent);
    header->number = sent[job_ghost_number(ghost)]++;
}
