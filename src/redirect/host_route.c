#include "redirect/host_route.h"

#include "node/doorbell.h"
#include "redirect/progress.h"
#include "win/gateway.h"

#define LARGEST_PIECE (1024 * MIB)

/* In the map of addresses, for a target that its ghost could not attach. */
static char unreachable;

/* The ghosts that have had puts since we last flushed them. */
static struct debt {
    int ghost;
    uint64_t latest;
} debts[64];
static int debt_count;

static struct debt *debt_to(int ghost)
{
    for (int i = 0; i < debt_count; i++)
        if (debts[i].ghost == ghost)
            return &debts[i];
    return NULL;
}

static void pay(struct debt debt)
{
    if (gateway.needs_ghosts)
        doorbell_ring(debt.ghost);
    guard_leave();
    PMPI_Win_flush(debt.ghost, gateway.window);
    guard_enter();
    /* Another thread may have put more meanwhile. */
    struct debt *now = debt_to(debt.ghost);
    if (now && now->latest == debt.latest)
        *now = debts[--debt_count];
}

/* Asks the ghost once for each target. Returns 0 if the route does not lead there. */
static int64_t address_of(struct window *window, int rank)
{
    void *known = map_find(&window->host_addresses, rank);
    if (known)
        return known == &unreachable ? 0 : (intptr_t)known;
    int64_t address = 0;
    struct flight *flight = progress_take_flight(window, rank, COMMAND_EXPOSE);
    flight->answer = (char *)&address;
    flight->message.header.bytes = sizeof address;
    flight_launch(flight);
    progress_await(window, rank, LANDING_LOCAL);
    map_put(&window->host_addresses, rank, address ? (void *)address : &unreachable);
    return address;
}

static struct flight *take_flight(struct window *window, int rank, int ghost, bool putting)
{
    enum lane lane = lane_of(window->hints.urgent, false);
    for (struct wait wait = {0};;) {
        if (putting && debt_count == COUNT_OF(debts) && !debt_to(ghost))
            pay(debts[0]);
        else if (!link_has_room(ghost, lane, false))
            progress_pause_for_ghosts(&wait);
        else
            break;
    }
    struct flight *flight = flight_take(window, rank, ghost, lane, COMMAND_OPERATE);
    if (putting) {
        struct debt *debt = debt_to(ghost);
        *(debt ? debt : &debts[debt_count++]) = (struct debt){ghost, flight->sequence};
        window->host_puts = true;
    }
    return flight;
}

bool host_route_send(struct window *window, const struct transfer *transfer,
                     struct completion *completion)
{
    if (transfer->action.atomic || transfer->counted || !transfer_is_flat(transfer) ||
        !ledger_read(&window->ledger, transfer->rank, COLUMN_MAPPED))
        return false;
    int64_t address = address_of(window, transfer->rank);
    if (!address)
        return false;
    address += transfer->target.offset;
    int ghost = job.processes[window_process(window, transfer->rank)].ghost;
    bool putting = !transfer->action.fetches;
    for (int64_t done = 0; done < transfer->bytes; done += LARGEST_PIECE) {
        int bytes = (int)smaller(transfer->bytes - done, LARGEST_PIECE);
        struct flight *flight = take_flight(window, transfer->rank, ghost, putting);
        flight->completion = completion;
        if (putting)
            PMPI_Rput(transfer_origin(transfer) + done, bytes, MPI_BYTE, ghost, address + done,
                      bytes, MPI_BYTE, gateway.window, flight_host_request(flight));
        else
            PMPI_Rget(transfer_result(transfer) + done, bytes, MPI_BYTE, ghost, address + done,
                      bytes, MPI_BYTE, gateway.window, flight_host_request(flight));
        flight_follow_host(flight);
    }
    return true;
}

void host_route_flush(struct window *window, int rank)
{
    if (rank != EVERY_RANK) {
        const struct debt *debt = window_is_near(window, rank)
                                      ? NULL
                                      : debt_to(job.processes[window_process(window, rank)].ghost);
        if (debt)
            pay(*debt);
        return;
    }
    struct debt due[COUNT_OF(debts)];
    int count = debt_count;
    memcpy(due, debts, count * sizeof *due);
    for (int i = 0; i < count; i++)
        pay(due[i]);
}

void host_route_close(struct window *window)
{
    if (!window->control->exposed)
        return;
    flight_launch(progress_take_flight(window, window->rank, COMMAND_CONCEAL));
    progress_finish(window);
}
