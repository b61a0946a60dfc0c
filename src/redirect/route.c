#include "redirect/route.h"

#include "job/settings.h"
#include "redirect/chunk.h"
#include "redirect/origin.h"

static bool send_whole(struct window *window, int ghost, const struct transfer *transfer,
                       struct completion *completion)
{
    enum lane lane = lane_of(window->hints.urgent, false);
    if (!link_has_room(ghost, lane, !layout_is_flat(&transfer->result)))
        return false;
    struct chunker chunker;
    chunker_start(&chunker, window, transfer);
    struct flight *flight = flight_take(window, transfer->rank, ghost, lane, COMMAND_OPERATE);
    flight->completion = completion;
    chunker_load(&chunker, flight);
    flight_launch(flight);
    return true;
}

/* Returns false if the transfer must wait. */
static bool try_to_send(struct window *window, const struct transfer *transfer,
                        struct completion *completion, bool held)
{
    int ghost = link_choose(window_process(window, transfer->rank));
    if (job_node_of(ghost)->ghosts > 1 &&
        flight_precedes_elsewhere(window, ghost, transfer->other_count > 0))
        return false;
    enum precedence precedence =
        convoys_waiting ? convoy_precedence(window, ghost, transfer) : PRECEDENCE_NONE;
    bool follows = precedence != PRECEDENCE_NONE;
    if (precedence == PRECEDENCE_ELSEWHERE || (follows && transfer->counted))
        return false;
    batch_send_overlapping(window, ghost);
    if (follows || (!held && !chunk_is_whole(transfer))) {
        batch_send(window, ghost);
        return convoy_begin(window, ghost, transfer, completion);
    }
    if (held || (settings.combine && batch_can_take(transfer) &&
                 link_is_busy(ghost, lane_of(window->hints.urgent, false))))
        return batch_add(window, ghost, transfer, completion);
    batch_send(window, ghost);
    return send_whole(window, ghost, transfer, completion);
}

void remote_send(struct window *window, const struct transfer *transfer,
                 struct completion *completion, bool more_follow)
{
    bool held = settings.combine && batch_can_take(transfer) &&
                (transfer->counted ? more_follow : batch_note_operation());
    /* A ghost that shares a core would otherwise be woken for each few messages. */
    flight_put_off_rings(more_follow && job.crowded);
    bool sent = try_to_send(window, transfer, completion, held);
    flight_put_off_rings(false);
    if (sent)
        return;
    int64_t start = clock_now();
    struct wait wait = {0};
    do
        progress_pause_for_ghosts(&wait);
    while (!try_to_send(window, transfer, completion, held));
    tally_wait(window->tally, clock_now() - start);
}

void remote_send_held(void)
{
    flight_put_off_rings(true);
    batch_send_all();
    flight_put_off_rings(false);
    flight_pay_rings();
}

void remote_see_off(struct window *window)
{
    remote_send_held();
    int64_t start = job.wants_report ? clock_now() : 0;
    progress_await(window, EVERY_RANK, LANDING_LEFT);
    flight_pay_rings();
    if (start)
        tally_wait(window->tally, clock_now() - start);
}
