#include "win/gateway.h"

#include "node/base.h"
#include "node/job.h"
#include "node/log.h"
#include "node/settings.h"
#include "node/tally.h"
#include "node/wait.h"
#include "win/arena.h"
#include "win/extents.h"

/* How long the probed ghost keeps out of MPI. Hardware needs microseconds. */
#define SILENCE (50 * MILLISECOND)

struct gateway gateway;

static struct extents attached;

static bool all_agree(bool yes)
{
    int all = yes;
    MPI_Request request;
    PMPI_Iallreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, job.everyone, &request);
    wait_for_requests(1, &request, "the other processes to open or close the host route");
    return all;
}

static bool all_nodes_have_ghosts(void)
{
    for (int node = 0; node < job.nodes; node++)
        if (job.node_table[node].ghosts == 0)
            return false;
    return true;
}

static int first_ghost(int node)
{
    return job.ghosts[job.node_table[node % job.nodes].first_ghost];
}

/* Puts, gets and puts again, each only when the one before is complete. */
static void knock(int ghost, MPI_Aint address, int64_t value)
{
    int64_t echo = 0;
    PMPI_Put(&value, 1, MPI_INT64_T, ghost, address, 1, MPI_INT64_T, gateway.window);
    PMPI_Win_flush(ghost, gateway.window);
    PMPI_Get(&echo, 1, MPI_INT64_T, ghost, address, 1, MPI_INT64_T, gateway.window);
    PMPI_Win_flush(ghost, gateway.window);
    PMPI_Put(&echo, 1, MPI_INT64_T, ghost, address + (MPI_Aint)sizeof echo, 1, MPI_INT64_T,
             gateway.window);
    PMPI_Win_flush(ghost, gateway.window);
}

/* The first knock sets up the connection, which needs both ends on any network. */
static void probe_from_rank(int ghost)
{
    for (int64_t value = 1; value <= 2; value++) {
        MPI_Aint address;
        job_receive(&address, sizeof address, ghost);
        if (address)
            knock(ghost, address, value);
        job_send(NULL, 0, ghost);
    }
}

/* Returns whether the second knock got through while we made no call to MPI. */
static bool probe_in_ghost(int origin)
{
    int64_t offset;
    _Atomic int64_t *page = NULL;
    MPI_Aint address = 0;
    if (!arena_allocate(arena_page(), &offset, &page) &&
        !PMPI_Win_attach(gateway.window, (void *)page, arena_page()))
        address = (MPI_Aint)page;
    job_send(&address, sizeof address, origin);
    job_receive(NULL, 0, origin);
    job_send(&address, sizeof address, origin);
    bool heard = false;
    struct timespec nap = clock_timespec(MILLISECOND);
    for (int64_t end = clock_now() + SILENCE; address && !heard && clock_now() < end;) {
        nanosleep(&nap, NULL);
        heard = page[1] == 2;
    }
    job_receive(NULL, 0, origin);
    if (address)
        PMPI_Win_detach(gateway.window, (void *)page);
    if (page)
        arena_discard(offset, arena_page());
    return heard;
}

/* Each node tries the next. */
static bool has_hardware(void)
{
    int node = job.processes[job.self].node;
    bool passed = true;
    if (job.processes[job.self].index == 0)
        probe_from_rank(first_ghost(node + 1));
    else if (job.self == first_ghost(node))
        passed = probe_in_ghost(job_first_process((node + job.nodes - 1) % job.nodes));
    return all_agree(passed);
}

static bool make_window(void)
{
    PMPI_Comm_set_errhandler(job.everyone, MPI_ERRORS_RETURN);
    int error = PMPI_Win_create_dynamic(MPI_INFO_NULL, job.everyone, &gateway.window);
    PMPI_Comm_set_errhandler(job.everyone, MPI_ERRORS_ARE_FATAL);
    /* One that only some have could not be freed, so it is left. */
    if (!all_agree(!error))
        return false;
    /* A ghost survives an attachment that the host refuses. */
    if (job_is_ghost(job.self))
        PMPI_Win_set_errhandler(gateway.window, MPI_ERRORS_RETURN);
    else
        PMPI_Win_lock_all(MPI_MODE_NOCHECK, gateway.window);
    return true;
}

void gateway_start(void)
{
    enum host_route setting = settings.host_route;
    if (setting == HOST_ROUTE_OFF || (setting == HOST_ROUTE_AUTO && job.one_machine) ||
        job.nodes == 1 || !all_nodes_have_ghosts())
        return;
    gateway.is_open = make_window();
    gateway.needs_ghosts = gateway.is_open && !has_hardware();
    if (job.self == 0 && !gateway.is_open && (setting == HOST_ROUTE_ON || settings.verbose))
        log_message("the host route is off, because the host MPI cannot make a dynamic window.");
    else if (job.self == 0 && settings.verbose)
        log_message("the host MPI puts and gets %s the target's help.",
                    gateway.needs_ghosts ? "only with" : "without");
    if (gateway.needs_ghosts && setting != HOST_ROUTE_ON)
        gateway_stop();
    tally.has_host_route = gateway.is_open;
}

void gateway_stop(void)
{
    if (!gateway.is_open)
        return;
    if (!job_is_ghost(job.self))
        PMPI_Win_unlock_all(gateway.window);
    /* The host would spin in its own barrier. */
    all_agree(true);
    PMPI_Win_free(&gateway.window);
    gateway.is_open = gateway.needs_ghosts = false;
}

int64_t gateway_expose(const struct region *region)
{
    struct control *control = region->control;
    int64_t size = control->memory.size;
    /* Two windows may share memory, which the host does not allow of attachments. */
    if (gateway.is_open && !control->exposed && !region->pid && size > 0 &&
        !extents_touch(&attached, region->base, size) &&
        PMPI_Win_attach(gateway.window, (void *)region->base, size) == MPI_SUCCESS) {
        extents_give(&attached, region->base, size);
        control->exposed = region->base;
    }
    return control->exposed;
}

void gateway_conceal(const struct region *region)
{
    struct control *control = region->control;
    if (!control->exposed)
        return;
    PMPI_Win_detach(gateway.window, (void *)control->exposed);
    extents_remove(&attached, control->exposed, control->memory.size);
    control->exposed = 0;
}
