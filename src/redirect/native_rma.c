#include "redirect/native_rma.h"

#include "job/native.h"
#include "redirect/lease.h"
#include "thread/demand.h"
#include "win/native_win.h"

#define LONGEST_PATIENCE MILLISECOND

/* A longer operation counts as several wishes. */
enum { BYTES_PER_WISH = 64 * 1024 };

/* A question wakes the ghost, which costs as much as the route saves in this many operations. */
enum { USES_PER_QUESTION = 16 };

/* With many ranks on one adapter, this much a nanosecond is slow. */
#define BYTES_PER_NANOSECOND_UNAIDED 0.1

static int process_of(const struct native_target *target)
{
    return window_process(target->window, target->rank);
}

static struct prospect *prospect_of(const struct native_rma *rma,
                                    const struct native_target *target)
{
    return &rma->requests->dispatch.prospects[process_of(target)];
}

static bool overlaps(const struct native_target *target, const struct transfer *transfer)
{
    bool writes = transfer->action.op != OP_NO_OP;
    for (const struct native_range *range = target->ranges;
         range < target->ranges + target->range_count; range++)
        if ((writes || range->writes) && range->low < transfer->target.high &&
            transfer->target.low < range->high)
            return true;
    return false;
}

bool native_rma_precedes(struct native_rma *rma, const struct window *window,
                         const struct transfer *transfer, bool anywhere)
{
    int process = window_process(window, transfer->rank);
    bool precedes = false;
    for (struct native_target *target = rma->targets; target < rma->targets + rma->end; target++) {
        if (!target->window ||
            (target->window != window && !windows_may_overlap(target->window, window)))
            continue;
        bool is_in_the_way = transfer->other_count ? job_on_one_node(process_of(target), process)
                                                   : process_of(target) == process &&
                                                         (anywhere || target->window != window ||
                                                          overlaps(target, transfer));
        target->is_closed |= is_in_the_way;
        rma->was_rewritten |= is_in_the_way && target->has_put && !transfer->action.fetches;
        precedes |= is_in_the_way;
    }
    return precedes;
}

/* Returns whether there was room for it. */
static bool send_command(struct native_rma *rma, struct window *window, int rank,
                         enum command command)
{
    int ghost = job.processes[window_process(window, rank)].ghost;
    if (!request_has_room(rma->requests, ghost, LANE_CONTROL, false))
        return false;
    request_launch(rma->requests,
                   request_take(rma->requests, window, rank, ghost, LANE_CONTROL, command));
    request_pay_rings(rma->requests);
    return true;
}

static void wish(struct native_rma *rma, struct window *window, int64_t bytes)
{
    if (job.is_crowded)
        return;
    window->native_wishes =
        (int)smaller(window->native_wishes + 1 + bytes / BYTES_PER_WISH, NATIVE_WISHES);
    if (window->native_wishes == NATIVE_WISHES && window->native == MPI_WIN_NULL)
        rma->wished = window;
}

bool native_rma_take_wish(struct native_rma *rma, const struct window *window)
{
    bool wished = rma->wished == window;
    if (wished)
        rma->wished = NULL;
    return wished && window->network == NETWORK_AIDED && window->native == MPI_WIN_NULL;
}

/* A target that serves offers is trusted without any news, which alone brings a lease. */
static bool is_trusted(struct native_rma *rma, struct window *window, int rank)
{
    if (!native_rma_is_expected(rma, window, rank))
        return false;
    if (window->network == NETWORK_UNAIDED)
        return true;
    struct prospect *prospect = &rma->requests->dispatch.prospects[window_process(window, rank)];
    if (!prospect->has_lease && !prospect->is_being_asked &&
        ++prospect->uses == USES_PER_QUESTION) {
        prospect->is_being_asked = send_command(rma, window, rank, COMMAND_ASK);
        prospect->uses = 0;
    }
    return prospect->has_lease;
}

/* Returns the rank's or else a free one, or NULL. */
static struct native_target *find(struct native_rma *rma, const struct window *window, int rank)
{
    struct native_target *vacant = rma->end < NATIVE_TARGETS ? &rma->targets[rma->end] : NULL;
    for (struct native_target *target = rma->targets + rma->end; target-- > rma->targets;) {
        if (target->window == window && target->rank == rank)
            return target;
        if (!target->window)
            vacant = target;
    }
    return vacant;
}

static bool begin(struct native_rma *rma, struct native_target *target, struct window *window,
                  int rank)
{
    target->is_leased = window->network == NETWORK_AIDED;
    if (target->is_leased && !lease_begin_use(window))
        return false;
    rma->leased += target->is_leased;
    target->window = window;
    target->rank = rank;
    target->sequence = rma->requests->next_sequence++;
    target->moving = target->range_count = 0;
    target->is_probing = target->has_put = target->has_unprobed_put = false;
    target->is_closed = target->was_late = false;
    target->deadline = 0;
    target->patience = dispatch_patience(&rma->requests->dispatch) +
                       trust_extra_patience(&prospect_of(rma, target)->native_trust);
    rma->end = (int)larger(rma->end, target - rma->targets + 1);
    window->in_flight++;
    demand_add(&demand.transfers, 1);
    return true;
}

static void note_range(struct native_target *target, struct native_range range)
{
    if (target->range_count < NATIVE_RANGES) {
        target->ranges[target->range_count++] = range;
        return;
    }
    struct native_range *last = &target->ranges[NATIVE_RANGES - 1];
    *last = (struct native_range){smaller(last->low, range.low), larger(last->high, range.high),
                                  last->writes || range.writes};
}

static MPI_Request *add_leg(struct native_rma *rma, struct native_leg owner)
{
    rma->owners[rma->count] = owner;
    return &rma->legs[rma->count++];
}

static void send(struct native_rma *rma, struct native_target *target,
                 const struct transfer *transfer, struct grequest *grequest)
{
    const struct window *window = target->window;
    int rank = transfer->rank, bytes = (int)transfer->bytes;
    int64_t at =
        transfer->target.offset + target_table_read(&window->target_table, rank, COLUMN_SHIFT);
    MPI_Request *leg = add_leg(rma, (struct native_leg){target, grequest, false});
    if (transfer->action.fetches) {
        PMPI_Rget(transfer_result(transfer), bytes, MPI_BYTE, rank, at, bytes, MPI_BYTE,
                  window->native, leg);
    } else {
        PMPI_Rput(transfer_origin(transfer), bytes, MPI_BYTE, rank, at, bytes, MPI_BYTE,
                  window->native, leg);
        target->has_put = target->has_unprobed_put = true;
        target->put_at = at;
    }
    target->moving++;
    int64_t time = window->network == NETWORK_UNAIDED
                       ? (int64_t)(bytes / BYTES_PER_NANOSECOND_UNAIDED)
                       : dispatch_copy_time(bytes);
    target->deadline = larger(target->deadline, clock_now() + target->patience) + time;
    note_range(target, (struct native_range){transfer->target.low, transfer->target.high,
                                             !transfer->action.fetches});
    if (grequest)
        grequest_extend(grequest);
}

bool native_rma_try(struct native_rma *rma, struct window *window, const struct transfer *transfer,
                    struct grequest *grequest, bool is_alone)
{
    wish(rma, window, transfer->bytes);
    if (window->native == MPI_WIN_NULL)
        return false;
    const struct dispatch *dispatch = &rma->requests->dispatch;
    int rank = transfer->rank, process = window_process(window, rank);
    /* Messages keep their order, so the next put or the unlock can follow without a wait. And a put
     * that needs its target takes two messages each way here, with its probe. */
    bool prefers_offer = rma->was_rewritten || window->has_just_locked ||
                         (window->network == NETWORK_AIDED && !transfer->action.fetches);
    rma->was_rewritten = false;
    if (prefers_offer && transfer->bytes <= LARGEST_RECORD &&
        dispatch_expects_target(dispatch, process))
        return false;
    struct native_target *target = find(rma, window, rank);
    if (!is_alone || !dispatch_is_idle(dispatch, process) || rma->count >= NATIVE_REQUESTS ||
        !target || !is_trusted(rma, window, rank) ||
        (target->window ? target->is_closed : !begin(rma, target, window, rank)))
        return false;
    send(rma, target, transfer, grequest);
    return true;
}

bool native_rma_is_expected(const struct native_rma *rma, const struct window *window, int rank)
{
    const struct prospect *prospect =
        &rma->requests->dispatch.prospects[window_process(window, rank)];
    return window->native != MPI_WIN_NULL &&
           (window->network == NETWORK_UNAIDED ||
            (trust_holds(&prospect->native_trust) &&
             !(lease_holder(window)->lease_uses & LEASES_REVOKED)));
}

/* The first operation may have to make the connection, which takes both sides. */
static bool needs_probe(const struct native_rma *rma, const struct native_target *target)
{
    return target->has_unprobed_put &&
           !(target->window->network == NETWORK_UNAIDED && prospect_of(rma, target)->is_connected);
}

static void probe(struct native_rma *rma, struct native_target *target)
{
    PMPI_Rget(&target->probed, 1, MPI_BYTE, target->rank, target->put_at, 1, MPI_BYTE,
              target->window->native, add_leg(rma, (struct native_leg){target, NULL, true}));
    target->is_probing = true;
    target->has_unprobed_put = false;
}

static bool take_ended(struct native_rma *rma)
{
    int ended, indices[COUNT_OF(rma->legs)], kept = 0;
    MPI_Status statuses[COUNT_OF(rma->legs)];
    PMPI_Testsome(rma->count, rma->legs, &ended, indices, statuses);
    if (ended <= 0)
        return false;
    for (int i = 0; i < rma->count; i++) {
        struct native_leg owner = rma->owners[i];
        if (rma->legs[i] != MPI_REQUEST_NULL) {
            rma->legs[kept] = rma->legs[i];
            rma->owners[kept++] = owner;
        } else if (owner.is_probe) {
            owner.target->is_probing = false;
        } else {
            if (native.ends_rma_requests_early)
                PMPI_Win_flush(owner.target->rank, owner.target->window->native);
            owner.target->moving--;
            if (owner.grequest)
                grequest_reduce(owner.grequest);
        }
    }
    rma->count = kept;
    return true;
}

static void finish(struct native_rma *rma, struct native_target *target)
{
    struct prospect *prospect = prospect_of(rma, target);
    if (target->has_put)
        PMPI_Win_flush(target->rank, target->window->native);
    prospect->is_connected = true;
    if (!target->was_late)
        trust_note_served(&prospect->native_trust);
    if (target->is_leased)
        lease_end_use(target->window);
    rma->leased -= target->is_leased;
    target->window->in_flight--;
    target->window = NULL;
    demand_add(&demand.transfers, -1);
    while (rma->end > 0 && !rma->targets[rma->end - 1].window)
        rma->end--;
}

static void wake_if_late(struct native_rma *rma, struct native_target *target, int64_t now)
{
    struct prospect *prospect = prospect_of(rma, target);
    if (now < target->deadline || prospect->is_being_woken ||
        !send_command(rma, target->window, target->rank, COMMAND_WAKE))
        return;
    if (!target->was_late) {
        trust_note_recall(&prospect->native_trust);
        trust_note_news(&prospect->trust, false);
    }
    target->was_late = prospect->is_being_woken = true;
    target->patience = smaller(2 * target->patience, LONGEST_PATIENCE);
    target->deadline = now + target->patience;
    stats.thread.rings++;
}

enum progress native_rma_advance(struct native_rma *rma)
{
    if (!rma->end)
        return PROGRESS_IDLE;
    for (struct native_target *target = rma->targets; target < rma->targets + rma->end; target++)
        if (target->window && !target->is_probing && needs_probe(rma, target))
            probe(rma, target);
    bool moved = rma->count && take_ended(rma);
    int64_t now = moved ? 0 : progress_time();
    for (struct native_target *target = rma->targets; target < rma->targets + rma->end; target++) {
        if (!target->window)
            continue;
        if (target->moving || target->is_probing) {
            wake_if_late(rma, target, now);
        } else if (!needs_probe(rma, target)) {
            finish(rma, target);
            moved = true;
        }
    }
    return moved ? PROGRESS_MADE : PROGRESS_POLLED;
}

const struct native_target *native_rma_find_incomplete(struct native_rma *rma,
                                                       const struct flush_scope *scope)
{
    const struct native_target *found = NULL;
    for (struct native_target *target = rma->targets;
         scope->level >= COMPLETE_LOCAL && target < rma->targets + rma->end; target++) {
        if (target->window == scope->window && target->sequence < scope->before &&
            (scope->rank == EVERY_RANK || scope->rank == target->rank) &&
            (scope->level > COMPLETE_LOCAL || target->moving)) {
            /* Or other threads might keep it going for ever. */
            target->is_closed |= global_lock_needed;
            found = target;
        }
    }
    return found;
}
