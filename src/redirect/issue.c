#include "redirect/issue.h"

#include "redirect/bounce.h"
#include "redirect/check.h"
#include "redirect/origin.h"
#include "redirect/route.h"

/* Like MPICH, we let a lock on any rank open an epoch on all. `stray` is then set. */
static int check_epoch(const struct window *window, int rank, bool *stray)
{
    const struct target *target = &window->targets[rank];
    if (window->hold_all > HOLD_CHANGING || target->hold > HOLD_CHANGING || target->started ||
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
    if (transfer->action.op == OP_SWAP_IF_EQUAL) {
        if (!compare)
            return FAIL(MPI_ERR_BUFFER, "the value to compare with is NULL");
        memcpy(operands + size, compare, size);
    }
    layout_release(&transfer->origin);
    layout_set_flat(&transfer->origin, action_supply(transfer->action, size));
    transfer->origin_base = (intptr_t)operands;
    return MPI_SUCCESS;
}

/* A get-accumulate may fetch more elements than it supplies. The rest are then only read. */
static int fetch_surplus(struct window *window, struct transfer *transfer)
{
    struct action action = transfer->action;
    transfer->action.op = OP_NO_OP;
    transfer->is_extra = true;
    int error = route_send(window, transfer);
    transfer->is_extra = false;
    origin_await(window, transfer->rank, COMPLETE_LOCAL);
    transfer->action = action;
    transfer->bytes = transfer->origin.size;
    return error;
}

/* For a transfer that has passed its checks. */
static int start(struct window *window, enum operation_kind kind, struct transfer *transfer,
                 const void *compare, struct grequest **grequest)
{
    int error = kind >= OPERATION_FETCH_AND_OP ? gather_operands(transfer, compare) : MPI_SUCCESS;
    if (!error && transfer->action.op != OP_NO_OP && transfer->origin.size < transfer->bytes)
        error = fetch_surplus(window, transfer);
    return error ? error : route_operation(window, kind, transfer, grequest, false);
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
    origin_await(window, transfer->rank, COMPLETE_LOCAL);
    if (!error && !window->targets[transfer->rank].refused)
        error = bounce_deliver(&bounce, operation, bytes);
    bounce_release(&bounce);
    return error;
}

static int issue(struct window *window, const struct operation *operation,
                 struct transfer *transfer, struct grequest **grequest)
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
                : start(window, operation->kind, transfer, operation->compare, grequest);
    /* No unlock is going to complete it. */
    if (stray)
        origin_await(window, transfer->rank, COMPLETE_REMOTE);
    if (!error && !transfer->counted)
        window->busy_since_fence = window->fenced;
    return error;
}

static int issue_in_full(struct window *window, const struct operation *operation)
{
    struct transfer transfer;
    transfer_clear(&transfer, operation->target.rank);
    struct origin *origin = window->origin;
    uint64_t serial = origin->batches.latest.serial;
    int error = issue(window, operation, &transfer, NULL);
    /* With threads, the record might be another's. */
    if (!error && !global_lock_needed && origin->batches.latest.serial != serial)
        batch_repeat_note(&origin->last_write, origin->batches.latest.serial, window, operation,
                          &transfer);
    transfer_release(&transfer);
    return error;
}

int issue_operation(struct window *window, const struct operation *operation)
{
    if (operation->target.rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct origin *origin = window->origin;
    global_lock();
    bool is_repeat = !origin->pending.count &&
                     batch_repeat(&origin->last_write, &origin->batches, window, operation);
    if (is_repeat)
        stream_note_operation(&origin->stream, true);
    int error = is_repeat ? MPI_SUCCESS : issue_in_full(window, operation);
    global_unlock();
    return error;
}

int issue_with_request(struct window *window, const struct operation *operation,
                       MPI_Request *request)
{
    if (!request)
        return FAIL(MPI_ERR_ARG, "the pointer to the request is NULL");
    struct transfer transfer;
    transfer_clear(&transfer, operation->target.rank);
    struct grequest *grequest = NULL;
    global_lock();
    int error = transfer.rank == MPI_PROC_NULL ? MPI_SUCCESS
                                               : issue(window, operation, &transfer, &grequest);
    *request = grequest_publish(grequest);
    if (error)
        PMPI_Request_free(request);
    origin_poll(window->origin);
    global_unlock();
    transfer_release(&transfer);
    return error;
}

int issue_counted(struct window *window, const struct operation *operation, int counter)
{
    if (operation->target.rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    struct transfer transfer;
    transfer_clear(&transfer, operation->target.rank);
    transfer.counted = true;
    transfer.counter = counter;
    int error = issue(window, operation, &transfer, NULL);
    if (!error && !window_is_near(window, transfer.rank))
        route_finish_counted(window);
    transfer_release(&transfer);
    return error;
}
