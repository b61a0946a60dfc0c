#include "redirect/transfer.h"

/* A longer copy may need the care that cursors take. */
enum { LARGEST_QUICK_COPY = 2048 };

void transfer_copy(struct transfer *copy, const struct transfer *transfer)
{
    *copy = *transfer;
    layout_copy(&copy->origin, &transfer->origin);
    layout_copy(&copy->result, &transfer->result);
    layout_copy(&copy->target, &transfer->target);
    if (transfer->origin_base == (intptr_t)transfer->operands)
        copy->origin_base = (intptr_t)copy->operands;
}

void transfer_start_cursors(struct cursors *cursors, const struct transfer *transfer, int64_t base)
{
    cursor_start(&cursors->target, &transfer->target, base);
    cursor_start(&cursors->origin, &transfer->origin, transfer->origin_base);
    cursor_start(&cursors->result, &transfer->result, transfer->result_base);
}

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

int transfer_aim(struct window *window, const struct transfer *transfer, struct region *region)
{
    int error = window_open(window, transfer->rank);
    *region = window_neighbour(window, transfer->rank)->region;
    if (!error && window->flavour == MPI_WIN_FLAVOR_DYNAMIC && transfer->bytes > 0)
        error = region_check(region, &transfer->target);
    return error;
}

int transfer_directly(struct window *window, const struct transfer *transfer)
{
    struct region region;
    int error = transfer_aim(window, transfer, &region);
    if (!error && transfer->bytes > 0) {
        global_unlock();
        error = apply_transfer(&region, transfer);
        global_lock();
    }
    if (error || transfer->counter == NO_COUNTER)
        return error;
    struct neighbour *neighbour = window_neighbour(window, transfer->rank);
    if (!neighbour->counters)
        neighbour->counters =
            counters_reach(window_process(window, transfer->rank), region.control);
    counter_raise(neighbour->counters, transfer->counter);
    return MPI_SUCCESS;
}
