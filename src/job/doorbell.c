#include "job/doorbell.h"

#include "job/job.h"
#include "job/progress.h"
#include "job/settings.h"
#include "util/base.h"
#include "util/log.h"

#include <stdlib.h>
#include <unistd.h>

/* A ring costs as much as ten small messages, so those that closely follow one go without. */
#define BURST (20 * MICROSECOND)

/* One for each ghost. */
struct ghost_bell {
    struct bell bell;
    int32_t linger;
    int64_t awake_until; /* our own estimate */
    int64_t burst_until;
};

static struct ghost_bell *bells;
static int bell_socket = -1;

static struct ghost_bell *bell_of(int ghost)
{
    return &bells[job_ghost_number(ghost)];
}

static void exchange_bells(void)
{
    int *sizes = allocate_or_die(2 * (size_t)job.size, sizeof *sizes), *starts = sizes + job.size;
    for (int i = 0; i < job.size - job.ranks; i++) {
        sizes[job.ghosts[i]] = sizeof *bells;
        starts[job.ghosts[i]] = i * (int)sizeof *bells;
    }
    WAIT_FOR_CALL(WAIT_FOR_START, PMPI_Iallgatherv, MPI_IN_PLACE, 0, MPI_BYTE, bells, sizes, starts,
                  MPI_BYTE, job.everyone);
    free(sizes);
}

void doorbell_start(int64_t linger)
{
    bells = allocate_or_die(job.size - job.ranks, sizeof *bells);
    if (job.nodes == 1 || job.ranks == job.size)
        return;
    if (job_is_ghost(job.self))
        bell_of(job.self)->linger = (int32_t)linger;
    if (job_is_ghost(job.self) && settings.doorbell)
        bell_socket = bell_open(&bell_of(job.self)->bell, "ghost");
    else if (settings.doorbell)
        bell_socket = bell_open_sender();
    exchange_bells();
}

void doorbell_stop(void)
{
    if (bell_socket >= 0)
        close(bell_socket);
    bell_socket = -1;
    free(bells);
}

void doorbell_ring(int ghost)
{
    bell_ring(bell_socket, &bell_of(ghost)->bell);
}

bool doorbell_lingers(int ghost)
{
    return bell_of(ghost)->linger > 0;
}

void doorbell_heard_from(int ghost, int64_t now)
{
    struct ghost_bell *bell = bell_of(ghost);
    /* Half, because the answer took time to come and the next request will too. */
    bell->awake_until = larger(bell->awake_until, now + bell->linger / 2);
    bell->burst_until = 0;
}

void doorbell_tell_node(const void *message, int size, int tag)
{
    const struct node *node = job_node_of(job.self);
    for (int i = node->first_ghost; i < node->first_ghost + node->ghosts; i++) {
        PMPI_Send(message, size, MPI_BYTE, job.ghosts[i], tag, job.everyone);
        doorbell_ring(job.ghosts[i]);
    }
}

bool doorbell_announce(int ghost, int64_t now)
{
    struct ghost_bell *bell = bell_of(ghost);
    if (now >= bell->awake_until) {
        if (now < bell->burst_until)
            return false;
        doorbell_ring(ghost);
        bell->burst_until = clock_now() + BURST;
    }
    /* The message keeps the ghost up, as an answer would. */
    bell->awake_until = now + bell->linger / 2;
    return true;
}

void doorbell_wake(int ghost)
{
    bell_of(ghost)->burst_until = 0;
    doorbell_announce(ghost, clock_now());
}

bool doorbell_works(void)
{
    return bell_of(job.self)->bell.port != 0;
}

bool doorbell_sleep(int64_t timeout)
{
    return bell_await(bell_socket, &bell_of(job.self)->bell, timeout);
}
