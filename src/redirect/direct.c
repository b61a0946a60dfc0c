#include "redirect/direct.h"

#include "redirect/mail.h"
#include "stats/attendance.h"

/* A longer copy may need the care that cursors take. */
enum { LARGEST_QUICK_COPY = 2048 };

static int apply_transfer(const struct region *region, const struct transfer *transfer)
{
    if (transfer->bytes <= LARGEST_QUICK_COPY && transfer_is_flat(transfer)) {
        struct held_stripe held = {0};
        int error = apply_flat(transfer->action, region, transfer->target.offset, transfer->bytes,
                               transfer_origin(transfer), transfer_result(transfer), &held);
        apply_release_stripe(&held);
        return error;
    }
    struct cursors cursors;
    transfer_start_cursors(&cursors, transfer, region->base);
    return apply(transfer->action, region, &cursors.target, &cursors.origin, &cursors.result,
                 transfer->bytes);
}

/* For another process's private memory. */
static int apply_with_help(const struct window *window, const struct region *region,
                           const struct transfer *transfer, enum route *route)
{
    struct presence *theirs = window_neighbour(window, transfer->rank)->presence;
    const struct neighbour *ours = window_neighbour(window, window->rank);
    struct cursors cursors;
    transfer_start_cursors(&cursors, transfer, region->base);
    int error = MPI_SUCCESS;
    bool streams = mail_can_stream(transfer);
    int64_t done = streams ? mail_stream(theirs, region, transfer, ours, &error)
                           : mail_transfer(theirs, region, transfer, &cursors, ours);
    if (done == transfer->bytes)
        *route = ROUTE_TARGET;
    if (done == transfer->bytes || error)
        return error;
    if (streams) {
        cursor_seek(&cursors.target, done);
        cursor_seek(&cursors.origin, action_supply(transfer->action, done));
        cursor_seek(&cursors.result, transfer->action.fetches ? done : 0);
    }
    return apply(transfer->action, region, &cursors.target, &cursors.origin, &cursors.result,
                 transfer->bytes - done);
}

int direct_aim(struct window *window, const struct transfer *transfer, struct region *region)
{
    int error = window_open(window, transfer->rank);
    *region = window_neighbour(window, transfer->rank)->region;
    if (!error && window->flavour == MPI_WIN_FLAVOR_DYNAMIC && transfer->bytes > 0)
        error = region_check(region, &transfer->target, INTENT_OWN);
    return error;
}

int direct_apply(struct window *window, const struct transfer *transfer, enum route *route)
{
    struct region region;
    int error = direct_aim(window, transfer, &region);
    if (!error && transfer->bytes > 0) {
        bool has_help = region.pid && window->is_served_by_ranks &&
                        transfer->rank != window->rank && !job.is_crowded &&
                        window_neighbour(window, transfer->rank)->presence;
        global_unlock();
        error = has_help ? apply_with_help(window, &region, transfer, route)
                         : apply_transfer(&region, transfer);
        global_lock();
    }
    if (job.wants_report)
        attendance_note_service(window_neighbour(window, transfer->rank)->attendance);
    if (error || transfer->counter == NO_COUNTER)
        return error;
    struct neighbour *neighbour = window_neighbour(window, transfer->rank);
    if (!neighbour->counters)
        neighbour->counters =
            counters_reach(window_process(window, transfer->rank), region.control);
    counter_raise(neighbour->counters, transfer->counter);
    return MPI_SUCCESS;
}
