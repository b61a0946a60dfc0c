#include "redirect/operation.h"

#include "redirect/batch_repeat.h"
#include "redirect/bounce.h"
#include "redirect/check.h"
#include "redirect/epoch.h"
#include "redirect/route.h"
#include "stats/trace.h"

static const char *const operation_names[] = {
    [OPERATION_PUT] = "put",
    [OPERATION_GET] = "get",
    [OPERATION_ACCUMULATE] = "accumulate",
    [OPERATION_GET_ACCUMULATE] = "get-accumulate",
    [OPERATION_FETCH_AND_OP] = "fetch-and-op",
    [OPERATION_COMPARE_AND_SWAP] = "compare-and-swap",
};

/* Like MPICH, we let a lock on any rank open an epoch on all. `stray` is then set. */
static int check_epoch(const struct window *window, int rank, bool *stray)
{
    const struct target *target = &window->targets[rank];
    if (window->hold_all > HOLD_PENDING || target->hold > HOLD_PENDING || target->started ||
        (window->fenced && !window->holds && !window->accessing))
        return MPI_SUCCESS;
    if (!window->holds)
        return FAIL(MPI_ERR_RMA_SYNC, "no lock, fence or start has opened an epoch on rank %d",
                    rank);
    error_tolerate("an operation on rank %d, which it has not locked", rank);
    *stray = true;
    return MPI_SUCCESS;
}

/* Copies a single element's operands. Programs often pass one variable as origin and result. */
static int gather_operands(struct transfer *transfer, const void *compare)
{
    char *operands = transfer->operands;
    int64_t size = transfer->origin.size;
    if (size == 0 || size > LARGEST_ELEMENT)
        return MPI_SUCCESS;
    struct cursor origin;
    cursor_start(&origin, &transfer->origin, transfer->origin_base);
    cursor_pack(operands, &origin, size);
    if (transfer->action.combiner == COMBINE_SWAP_IF_EQUAL) {
        if (!compare)
            return FAIL(MPI_ERR_BUFFER, "the value to compare with is NULL");
        memcpy(operands + size, compare, size);
    }
    layout_release(&transfer->origin);
    layout_set_flat(&transfer->origin, action_supply(transfer->action, size));
    transfer->origin_base = (intptr_t)operands;
    return MPI_SUCCESS;
}

static int send(struct window *window, const struct transfer *transfer,
                struct completion *completion, bool more_follow)
{
    if (transfer->bytes == 0 && transfer->counter == NO_COUNTER && !transfer->other_count)
        return MPI_SUCCESS;
    if (window_is_near(window, transfer->rank))
        return transfer_directly(window, transfer);
    remote_send(window, transfer, completion, more_follow);
    return MPI_SUCCESS;
}

int operation_send(struct window *window, enum operation_kind kind, const struct transfer *transfer,
                   struct completion *completion, bool more_follow)
{
    int64_t began = trace_now();
    enum route route = window_is_near(window, transfer->rank) ? ROUTE_DIRECT : ROUTE_GHOST;
    int error = send(window, transfer, completion, more_follow);
    if (error)
        return error;
    for (int i = 0; i <= transfer->other_count; i++)
        tally_operation(window->tally, route, transfer->bytes);
    if (began)
        trace_record((struct event){.name = operation_names[kind],
                                    .start = began,
                                    .bytes = transfer->bytes,
                                    .peer = transfer->rank,
                                    .kind = route == ROUTE_DIRECT ? EVENT_DIRECT : EVENT_GHOST});
    return MPI_SUCCESS;
}

/* A get-accumulate may fetch more elements than it supplies. The rest are then only read. */
static int fetch_surplus(struct window *window, struct transfer *transfer)
{
    struct action action = transfer->action;
    transfer->action.combiner = COMBINE_NO_OP;
    int error = send(window, transfer, NULL, false);
    progress_await(window, transfer->rank, LANDING_LOCAL);
    transfer->action = action;
    transfer->bytes = transfer->origin.size;
    return error;
}

/* For a transfer that has passed its checks. */
static int start(struct window *window, enum operation_kind kind, struct transfer *transfer,
                 const void *compare, struct completion **completion)
{
    int error = kind >= OPERATION_FETCH_AND_OP ? gather_operands(transfer, compare) : MPI_SUCCESS;
    if (!error && transfer->action.combiner != COMBINE_NO_OP &&
        transfer->origin.size < transfer->bytes)
        error = fetch_surplus(window, transfer);
    if (error)
        return error;
    if (completion && !window_is_near(window, transfer->rank))
        *completion = completion_begin();
    return operation_send(window, kind, transfer, completion ? *completion : NULL, false);
}

/* The buffers are free on return. A refusal is left for the next flush to raise. */
static int carry_out_bounced(struct window *window, const struct operation *operation,
                             struct transfer *transfer)
{
    struct bounce bounce;
    const void *compare = operation->compare;
    int64_t bytes = transfer->bytes;
    int error = bounce_begin(&bounce, operation, transfer, &compare);
    if (!error)
        error = start(window, operation->kind, transfer, compare, NULL);
    progress_await(window, transfer->rank, LANDING_LOCAL);
    if (!error && !window->targets[transfer->rank].refused)
        error = bounce_deliver(&bounce, operation, bytes);
    bounce_release(&bounce);
    return error;
}

static int issue(struct window *window, const struct operation *operation,
                 struct transfer *transfer, struct completion **completion)
{
    bool stray = false;
    int error = window_check_rank(window, transfer->rank);
    if (!error)
        error = (transfer->counted ? check_operands : check_standard_operands)(operation, transfer);
    if (!error)
        error = transfer->counted ? check_counter_or_none(window, transfer->counter)
                                  : check_epoch(window, transfer->rank, &stray);
    if (!error)
        error = check_place(window, operation->target.displacement, transfer);
    if (error)
        return error;

    error = bounce_is_needed(operation, transfer)
                ? carry_out_bounced(window, operation, transfer)
                : start(window, operation->kind, transfer, operation->compare, completion);
    /* No unlock is going to complete it. */
    if (stray)
        progress_await(window, transfer->rank, LANDING_REMOTE);
    if (!error && !transfer->counted)
        window->busy_since_fence = window->fenced;
    return error;
}

static int issue_in_full(struct window *window, const struct operation *operation)
{
    struct transfer transfer;
    transfer_clear(&transfer, operation->target.rank);
    uint64_t serial = batch_serial();
    int error = issue(window, operation, &transfer, NULL);
    /* With threads, the record might be another's. */
    if (!error && !guard_needed && batch_serial() != serial)
        precedent_note(window, operation, &transfer);
    transfer_release(&transfer);
    return error;
}

int operation_issue(struct window *window, const struct operation *operation)
{
    if (operation->target.rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    return GUARDED(precedent_follow(window, operation) ? MPI_SUCCESS
                                                       : issue_in_full(window, operation));
}

int operation_request(struct window *window, const struct operation *operation,
                      MPI_Request *request)
{
    if (!request)
        return FAIL(MPI_ERR_ARG, "the pointer to the request is NULL");
    struct transfer transfer;
    transfer_clear(&transfer, operation->target.rank);
    struct completion *completion = NULL;
    guard_enter();
    int error = transfer.rank == MPI_PROC_NULL ? MPI_SUCCESS
                                               : issue(window, operation, &transfer, &completion);
    *request = completion_publish(completion);
    if (error)
        PMPI_Request_free(request);
    progress_poke();
    guard_leave();
    transfer_release(&transfer);
    return error;
}

int operation_count(struct window *window, const struct operation *operation, int counter)
{
    if (operation->target.rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct transfer transfer;
    transfer_clear(&transfer, operation->target.rank);
    transfer.counted = true;
    transfer.counter = counter;
    int error = issue(window, operation, &transfer, NULL);
    if (!error && !window_is_near(window, transfer.rank))
        remote_see_off(window);
    transfer_release(&transfer);
    return error;
}
