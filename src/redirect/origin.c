#include "redirect/origin.h"

enum { CALLS_PER_POLL = 16, BYTES_PER_NANOSECOND = 10 };

static enum progress advance(void *state)
{
    struct origin *origin = state;
    batch_send_all(&origin->batches);
    enum progress progress = request_advance(&origin->requests);
    if (progress == PROGRESS_MADE && origin->pending.count)
        pending_advance(&origin->pending);
    return (enum progress)larger(progress, native_rma_advance(&origin->native));
}

static int64_t copy_time(const void *state)
{
    const struct origin *origin = state;
    int64_t payload = job.one_machine ? request_payload_bytes(&origin->requests) : 0;
    return payload < STAGED_CHUNK ? 0 : smaller(payload, UNSTAGED_CHUNK) / BYTES_PER_NANOSECOND;
}

static bool awaits_ghost(const void *state)
{
    const struct origin *origin = state;
    return job.one_machine && origin->requests.at_ghosts > 0;
}

void origin_start(struct origin *origin)
{
    request_table_start(&origin->requests);
    origin->batches.requests = origin->pending.requests = origin->native.requests =
        origin->shelving.requests = &origin->requests;
    origin->source = (struct progress_source){origin, advance, copy_time, awaits_ghost, NULL};
    progress_register(&origin->source);
}

void origin_stop(struct origin *origin)
{
    progress_deregister(&origin->source);
    shelving_stop(&origin->shelving);
    request_table_stop(&origin->requests);
}

void origin_send_held(struct origin *origin)
{
    batch_end_burst(&origin->batches);
    if (origin->batches.count)
        batch_send_all(&origin->batches);
}

void origin_poll(struct origin *origin)
{
    if (++origin->polls % CALLS_PER_POLL != 0)
        return;
    /* Progress would send a batch that is still filling. */
    if (!origin->batches.grown || !origin->batches.count)
        progress();
    origin->batches.grown = false;
}

void origin_explain(const struct stuck *stuck, const struct origin *origin,
                    const struct flush_scope *scope)
{
    const struct request *request =
        scope ? request_find_incomplete(&origin->requests, scope) : NULL;
    if (!request)
        request = request_oldest(&origin->requests);
    if (!request)
        return;
    const struct header *header = &request->message.header;
    const struct process *ghost = &job.processes[request->ghost];
    int rank = window_world_rank(request->window, request->rank);
    if (header->command == COMMAND_LOCK)
        stuck_say(stuck, request->window->handle, "%s lock on rank %d, from its ghost (pid %d)",
                  header->lock.mode == MODE_EXCLUSIVE ? "an exclusive" : "a shared", rank,
                  ghost->pid);
    else
        stuck_say(stuck, request->window->handle, "the ghost of rank %d (pid %d) to answer %s",
                  rank, ghost->pid,
                  request->lane == LANE_CONTROL ? "a synchronisation" : "an operation");
}

void origin_await_handover(struct origin *origin)
{
    struct flush_scope scope = {NULL, EVERY_RANK, COMPLETE_HANDED,
                                origin->requests.next_sequence++};
    WAIT_UNTIL(
        !origin->native.leased && !pending_is_incomplete(&origin->pending, &scope) &&
            !(origin->requests.dispatch.held && request_find_incomplete(&origin->requests, &scope)),
        origin_explain, origin, NULL);
}

static bool is_complete(struct origin *origin, const struct flush_scope *scope)
{
    return !scope->window->in_flight || (!request_find_incomplete(&origin->requests, scope) &&
                                         !pending_is_incomplete(&origin->pending, scope) &&
                                         !native_rma_find_incomplete(&origin->native, scope));
}

void origin_await(struct window *window, int rank, enum completion_level level)
{
    struct origin *origin = window->origin;
    struct flush_scope scope = {window, rank, level, origin->requests.next_sequence++};
    WAIT_UNTIL(is_complete(origin, &scope), origin_explain, origin, &scope);
}

void origin_await_all(struct window *window)
{
    WAIT_UNTIL(!window->in_flight, origin_explain, window->origin, NULL);
}

struct request *origin_take_request(struct window *window, int rank, enum command command)
{
    struct request_table *requests = &window->origin->requests;
    int ghost = job.processes[window_process(window, rank)].ghost;
    WAIT_UNTIL(request_has_room(requests, ghost, LANE_CONTROL, false), origin_explain,
               window->origin, NULL);
    return request_take(requests, window, rank, ghost, LANE_CONTROL, command);
}
