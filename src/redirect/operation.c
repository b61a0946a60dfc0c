#include "redirect/operation.h"

#include "node/trace.h"
#include "redirect/flight.h"
#include "redirect/transfer.h"
#include "win/datatype.h"
#include "win/predefined.h"

#include <inttypes.h>

static const char *const operation_names[] = {
    [OPERATION_PUT] = "put",
    [OPERATION_GET] = "get",
    [OPERATION_ACCUMULATE] = "accumulate",
    [OPERATION_GET_ACCUMULATE] = "get-accumulate",
    [OPERATION_FETCH_AND_OP] = "fetch-and-op",
    [OPERATION_COMPARE_AND_SWAP] = "compare-and-swap",
};

static int check_epoch(const struct window *window, int rank)
{
    const struct target *target = &window->targets[rank];
    if (window->hold_all > HOLD_PENDING || target->hold > HOLD_PENDING || target->started ||
        (window->fenced && !window->holds && !window->accessing))
        return MPI_SUCCESS;
    return FAIL(MPI_ERR_RMA_SYNC, "no lock, fence or start has opened an epoch on rank %d", rank);
}

static int choose_action(const struct operation *operation, struct action *action)
{
    static const struct action actions[] = {
        [OPERATION_PUT] = {.combiner = COMBINE_REPLACE},
        [OPERATION_GET] = {.combiner = COMBINE_NO_OP, .fetches = true},
        [OPERATION_ACCUMULATE] = {.combiner = COMBINERS, .atomic = true},
        [OPERATION_GET_ACCUMULATE] = {.combiner = COMBINERS, .atomic = true, .fetches = true},
        [OPERATION_FETCH_AND_OP] = {.combiner = COMBINERS, .atomic = true, .fetches = true},
        [OPERATION_COMPARE_AND_SWAP] = {.combiner = COMBINE_SWAP_IF_EQUAL,
                                        .atomic = true,
                                        .fetches = true},
    };
    *action = actions[operation->kind];
    if (action->combiner != COMBINERS)
        return MPI_SUCCESS;
    action->combiner = predefined_combiner(operation->op);
    if (action->combiner == COMBINERS)
        return FAIL(MPI_ERR_OP, "one-sided operations take only predefined operators");
    if (action->combiner == COMBINE_NO_OP && !action->fetches)
        return FAIL(MPI_ERR_OP, "MPI_NO_OP is only for operations that fetch");
    return MPI_SUCCESS;
}

/* Lays out one side's data, and merges its kind of element into `element`. */
static int lay_out(struct layout *layout, MPI_Count count, MPI_Datatype handle, uint8_t *element,
                   bool must_be_predefined)
{
    if (count < 0)
        return FAIL(MPI_ERR_COUNT, "the count %lld is negative", (long long)count);
    if (count == 0 && handle == MPI_DATATYPE_NULL)
        return MPI_SUCCESS;
    const struct datatype *type;
    int error = datatype_find(handle, &type);
    if (error)
        return error;
    if (must_be_predefined && !type->predefined)
        return FAIL(MPI_ERR_TYPE, "this operation takes only predefined datatypes");
    if (count > 0 && type->layout.size > 0)
        *element =
            *element == ELEMENT_NONE || *element == type->element ? type->element : ELEMENT_MIXED;

    int64_t size;
    if (layout_is_flat(&type->layout) && type->layout.offset == 0 &&
        type->layout.size == type->extent && !__builtin_mul_overflow(count, type->extent, &size)) {
        layout_set_flat(layout, size);
        return MPI_SUCCESS;
    }
    layout_copy(layout, &type->layout);
    return layout_repeat(layout, count, type->extent);
}

static int check_buffer(const struct buffer *buffer, const struct layout *layout)
{
    /* With MPI_BOTTOM the datatype holds the address. */
    if (!buffer->address && layout->size > 0 && layout->low == 0)
        return FAIL(MPI_ERR_BUFFER, "a buffer of %" PRId64 " bytes is NULL", layout->size);
    return MPI_SUCCESS;
}

static int check_fit(int64_t from, int64_t to)
{
    if (from <= to)
        return MPI_SUCCESS;
    return FAIL(MPI_ERR_TYPE, "%" PRId64 " bytes do not fit in the %" PRId64 " that receive them",
                from, to);
}

static int check_elements(struct action action)
{
    if (!action.atomic || action.element == ELEMENT_NONE)
        return MPI_SUCCESS;
    if (action.element == ELEMENT_MIXED)
        return FAIL(MPI_ERR_TYPE, "all datatypes of an accumulate must be built from one and the "
                                  "same predefined type");
    if (action.combiner <= COMBINE_REPLACE ||
        element_kinds[action.element].kernels[action.combiner])
        return MPI_SUCCESS;
    if (action.combiner == COMBINE_SWAP_IF_EQUAL)
        return FAIL(MPI_ERR_TYPE, "only integers, logicals and bytes can be compared and swapped");
    return FAIL(MPI_ERR_OP, "the operator is not defined on this datatype");
}

static int lay_out_all(const struct operation *operation, struct transfer *transfer)
{
    struct action *action = &transfer->action;
    const struct buffer *origin = &operation->origin, *result = &operation->result;
    int error = lay_out(&transfer->target, operation->target.count, operation->target.type,
                        &action->element, operation->kind >= OPERATION_FETCH_AND_OP);
    if (action->combiner != COMBINE_NO_OP) {
        if (!error)
            error =
                lay_out(&transfer->origin, origin->count, origin->type, &action->element, false);
        if (!error)
            error = check_buffer(origin, &transfer->origin);
        if (!error)
            error = check_fit(transfer->origin.size, transfer->target.size);
    }
    if (action->fetches) {
        if (!error)
            error =
                lay_out(&transfer->result, result->count, result->type, &action->element, false);
        if (!error)
            error = check_buffer(result, &transfer->result);
        if (!error)
            error = check_fit(transfer->target.size, transfer->result.size);
    }
    transfer->origin_base = (intptr_t)origin->address;
    transfer->result_base = (intptr_t)result->address;
    transfer->bytes = action->fetches ? transfer->target.size : transfer->origin.size;
    return error ? error : check_elements(*action);
}

static int place(const struct window *window, MPI_Aint displacement, struct transfer *transfer)
{
    const struct part *part = &window->targets[transfer->rank].part;
    bool dynamic = window->flavour == MPI_WIN_FLAVOR_DYNAMIC;
    if (displacement < 0 && !dynamic)
        return FAIL(MPI_ERR_DISP, "the displacement %lld is negative", (long long)displacement);
    if (transfer->bytes == 0)
        return MPI_SUCCESS;
    int64_t offset;
    if (__builtin_mul_overflow(displacement, part->unit, &offset) ||
        layout_shift(&transfer->target, offset))
        return FAIL(MPI_ERR_RMA_RANGE, "the displacement %lld is beyond any window",
                    (long long)displacement);
    return dynamic ? MPI_SUCCESS : region_check_bounds(&transfer->target, part->size);
}

/* Copies a single element's operands. Programs often pass one variable as origin and result. */
static int gather_operands(const struct operation *operation, struct transfer *transfer)
{
    char *operands = transfer->operands;
    int64_t size = transfer->origin.size;
    if (size == 0 || size > LARGEST_ELEMENT)
        return MPI_SUCCESS;
    struct cursor origin;
    cursor_start(&origin, &transfer->origin, transfer->origin_base);
    cursor_pack(operands, &origin, size);
    if (operation->kind == OPERATION_COMPARE_AND_SWAP) {
        if (!operation->compare)
            return FAIL(MPI_ERR_BUFFER, "the value to compare with is NULL");
        memcpy(operands + size, operation->compare, size);
    }
    layout_release(&transfer->origin);
    layout_set_flat(&transfer->origin, action_supply(transfer->action, size));
    transfer->origin_base = (intptr_t)operands;
    return MPI_SUCCESS;
}

static int route(struct window *window, const struct transfer *transfer,
                 struct completion *completion)
{
    if (transfer->bytes == 0)
        return MPI_SUCCESS;
    if (job_shares_node(window->targets[transfer->rank].process))
        return transfer_directly(window, transfer);
    return transfer_by_ghost(window, transfer, completion);
}

/* A get-accumulate may fetch more elements than it supplies. The rest are then only read. */
static int fetch_surplus(struct window *window, struct transfer *transfer)
{
    struct action action = transfer->action;
    transfer->action.combiner = COMBINE_NO_OP;
    int error = route(window, transfer, NULL);
    flight_await(window, transfer->rank, LANDING_LOCAL);
    transfer->action = action;
    transfer->bytes = transfer->origin.size;
    return error;
}

static int issue(struct window *window, const struct operation *operation,
                 struct transfer *transfer, struct completion **completion)
{
    int64_t start = trace_now();
    int error = window_check_rank(window, transfer->rank);
    if (!error)
        error = choose_action(operation, &transfer->action);
    if (!error)
        error = lay_out_all(operation, transfer);
    if (!error)
        error = check_epoch(window, transfer->rank);
    if (!error)
        error = place(window, operation->target.displacement, transfer);
    if (!error && operation->kind >= OPERATION_FETCH_AND_OP)
        error = gather_operands(operation, transfer);
    if (!error && transfer->action.combiner != COMBINE_NO_OP &&
        transfer->origin.size < transfer->bytes)
        error = fetch_surplus(window, transfer);
    if (error)
        return error;

    bool direct = job_shares_node(window->targets[transfer->rank].process);
    if (completion && !direct)
        *completion = completion_begin();
    error = route(window, transfer, completion ? *completion : NULL);
    if (!error) {
        tally_operation(window->tally, direct ? ROUTE_DIRECT : ROUTE_GHOST, transfer->bytes);
        if (start)
            trace_record((struct event){.name = operation_names[operation->kind],
                                        .start = start,
                                        .bytes = transfer->bytes,
                                        .peer = transfer->rank,
                                        .kind = direct ? EVENT_DIRECT : EVENT_GHOST});
        window->busy_since_fence = window->fenced;
    }
    return error;
}

static int carry_out(struct window *window, const struct operation *operation, MPI_Request *request)
{
    struct transfer transfer;
    transfer.rank = operation->target.rank;
    layout_set_flat(&transfer.origin, 0);
    layout_set_flat(&transfer.result, 0);
    layout_set_flat(&transfer.target, 0);
    struct completion *completion = NULL;

    guard_enter();
    int error = MPI_SUCCESS;
    if (transfer.rank != MPI_PROC_NULL)
        error = issue(window, operation, &transfer, request ? &completion : NULL);
    if (request) {
        *request = completion_publish(completion);
        if (error)
            PMPI_Request_free(request);
        flight_poke();
    }
    guard_leave();
    layout_release(&transfer.origin);
    layout_release(&transfer.result);
    layout_release(&transfer.target);
    return error;
}

int operation_issue(struct window *window, const struct operation *operation)
{
    return carry_out(window, operation, NULL);
}

int operation_request(struct window *window, const struct operation *operation,
                      MPI_Request *request)
{
    return request ? carry_out(window, operation, request)
                   : FAIL(MPI_ERR_ARG, "the pointer to the request is NULL");
}
