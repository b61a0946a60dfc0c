#include "thread/lease.h"

#include "job/job.h"
#include "thread/native_lock.h"

/* For an operation that was handed over at the last moment. */
#define MARGIN (LEASE / 2)

static struct {
    atomic_bool has_paused, is_offered;
    atomic_bool *_Atomic published;
} lease;

void lease_publish(atomic_bool *has_paused)
{
    lease.published = has_paused;
    if (lease.has_paused)
        *has_paused = true;
}

void lease_offer(void)
{
    lease.is_offered = true;
}

void lease_end_if_paused(void)
{
    if (!native_lock.vetoes || !job.active || atomic_exchange(&lease.has_paused, true))
        return;
    if (lease.published)
        *lease.published = true;
    /* A callback may be running inside a poll. */
    if (!lease.is_offered || native_lock.depth + native_lock.others > 1)
        return;
    for (int64_t end = clock_now() + LEASE + MARGIN; clock_now() < end;)
        PMPI_Iprobe(MPI_ANY_SOURCE, JOB_TAG_UNUSED, job.everyone, &(int){0}, MPI_STATUS_IGNORE);
}
