#include "redirect/check.h"

#include "datatype/datatype.h"
#include "datatype/layout_builder.h"
#include "datatype/predefined.h"
#include "job/native.h"
#include "redirect/bounce.h"

#include <inttypes.h>
#include <limits.h>

static int choose_action(const struct operation *operation, struct action *action)
{
    static const struct action actions[] = {
        [OPERATION_PUT] = {.op = OP_REPLACE},
        [OPERATION_GET] = {.op = OP_NO_OP, .fetches = true},
        [OPERATION_ACCUMULATE] = {.op = OPS, .atomic = true},
        [OPERATION_GET_ACCUMULATE] = {.op = OPS, .atomic = true, .fetches = true},
        [OPERATION_FETCH_AND_OP] = {.op = OPS, .atomic = true, .fetches = true},
        [OPERATION_COMPARE_AND_SWAP] = {.op = OP_SWAP_IF_EQUAL, .atomic = true, .fetches = true},
    };
    *action = actions[operation->kind];
    if (action->op != OPS)
        return MPI_SUCCESS;
    action->op = predefined_op(operation->op);
    if (action->op == OPS)
        return FAIL(MPI_ERR_OP, "one-sided operations take only predefined operators");
    if (action->op == OP_NO_OP && !action->fetches)
        return FAIL(MPI_ERR_OP, "MPI_NO_OP is only for operations that fetch");
    return MPI_SUCCESS;
}

/* Lays out one side's data, and sets its kind of `element`. */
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
        *element = type->element;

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

static int check_elements(struct action action)
{
    if (!action.atomic || action.element == ELEMENT_NONE)
        return MPI_SUCCESS;
    if (action.element == ELEMENT_MIXED) {
        if (!native.takes_any_datatype || action.op > OP_REPLACE)
            return FAIL(
                MPI_ERR_TYPE,
                "the target datatype of an accumulate must be built from one predefined type");
        error_tolerate("an accumulate on elements of several types");
    }
    bool is_refused_swap = action.op == OP_SWAP_IF_EQUAL && action.element >= ELEMENT_HALF &&
                           !native.takes_any_datatype;
    if (action.op <= OP_REPLACE ||
        (element_kinds[action.element].kernels[action.op] && !is_refused_swap))
        return MPI_SUCCESS;
    if (action.op == OP_SWAP_IF_EQUAL)
        return FAIL(MPI_ERR_TYPE, "this datatype cannot be compared and swapped");
    return FAIL(MPI_ERR_OP, "the operator is not defined on this datatype");
}

static bool is_like_target(const struct buffer *buffer, const struct operation *operation)
{
    return buffer->address && buffer->type == operation->target.type &&
           buffer->count == operation->target.count;
}

/* The usual case, which needs none of the checks on layouts: every side has the same number of one
 * predefined type. Returns false for any other. */
static bool lay_out_alike(const struct operation *operation, struct transfer *transfer)
{
    struct action *action = &transfer->action;
    bool supplies = action->op != OP_NO_OP;
    const struct datatype *type = datatype_find_known(operation->target.type);
    if (!type || type->layout.size != type->extent || operation->target.count <= 0 ||
        operation->target.count > INT_MAX ||
        (supplies && !is_like_target(&operation->origin, operation)) ||
        (action->fetches && !is_like_target(&operation->result, operation)))
        return false;
    int64_t bytes = transfer->bytes = operation->target.count * type->extent;
    action->element = type->element;
    layout_set_flat(&transfer->target, bytes);
    if (supplies)
        layout_set_flat(&transfer->origin, bytes);
    if (action->fetches)
        layout_set_flat(&transfer->result, bytes);
    return true;
}

static bool is_integer(uint8_t element)
{
    return element >= ELEMENT_OPAQUE && element <= ELEMENT_BOOL;
}

/* Like MPICH, a standard accumulate takes a buffer's bytes for elements of the target's type. A
 * real number's would make no sense as another kind, so only bytes and integers are computed with.
 */
static int check_other_element(uint8_t theirs, int64_t bytes, uint8_t element, bool computes,
                               bool lenient)
{
    bool is_plain = !computes || (is_integer(theirs) &&
                                  (is_integer(element) || element_kinds[theirs].size == 1));
    if (!lenient || !is_plain || bytes % element_kinds[element].size)
        return FAIL(MPI_ERR_TYPE, "all datatypes of an accumulate must be built from one and the "
                                  "same predefined type");
    error_tolerate("an accumulate between elements of different types");
    return MPI_SUCCESS;
}

static int lay_out_buffer(struct layout *layout, const struct buffer *buffer, struct action action,
                          bool lenient)
{
    uint8_t element = action.element;
    int error = lay_out(layout, buffer->count, buffer->type, &element, false);
    if (!error)
        error = check_buffer(buffer, layout);
    if (error || !action.atomic || element == action.element || action.element == ELEMENT_NONE)
        return error;
    return check_other_element(element, layout->size, action.element, action.op > OP_REPLACE,
                               lenient);
}

static int lay_out_all(const struct operation *operation, struct transfer *transfer, bool lenient)
{
    struct action *action = &transfer->action;
    bool must_be_predefined =
        operation->kind == OPERATION_COMPARE_AND_SWAP ||
        (operation->kind == OPERATION_FETCH_AND_OP && !native.takes_any_datatype);
    int error = lay_out(&transfer->target, operation->target.count, operation->target.type,
                        &action->element, must_be_predefined);
    if (!error && action->op != OP_NO_OP)
        error = lay_out_buffer(&transfer->origin, &operation->origin, *action, lenient);
    struct action fetch = {OP_NO_OP, action->element, action->atomic, true};
    if (!error && action->fetches)
        error = lay_out_buffer(&transfer->result, &operation->result, fetch, lenient);
    if (error)
        return error;

    int64_t supplied = transfer->origin.size, room = transfer->result.size;
    int64_t size = transfer->target.size;
    if (supplied > size)
        return FAIL(MPI_ERR_TYPE,
                    "%" PRId64 " bytes do not fit in the %" PRId64 " that receive them", supplied,
                    size);
    if (action->fetches && room < size)
        error_tolerate("a fetch of %" PRId64 " bytes into a buffer of %" PRId64
                       ", which gets the first",
                       size, room);
    transfer->bytes = larger(supplied, smaller(room, size));
    /* Only what is touched must lie in the window. */
    if (layout_is_flat(&transfer->target)) {
        transfer->target.size = transfer->target.length = transfer->bytes;
        transfer->target.high = transfer->target.low + transfer->bytes;
    }
    return MPI_SUCCESS;
}

static int fill(const struct operation *operation, struct transfer *transfer, bool lenient)
{
    int error = choose_action(operation, &transfer->action);
    if (!error && !lay_out_alike(operation, transfer))
        error = lay_out_all(operation, transfer, lenient);
    transfer->origin_base = (intptr_t)operation->origin.address;
    transfer->result_base = (intptr_t)operation->result.address;
    return error ? error : check_elements(transfer->action);
}

int check_standard_operands(const struct operation *operation, struct transfer *transfer)
{
    return fill(operation, transfer, true);
}

int check_operands(const struct operation *operation, struct transfer *transfer)
{
    int error = fill(operation, transfer, false);
    if (!error && bounce_is_on_device(transfer->origin_base, &transfer->origin))
        return FAIL(MPI_ERR_BUFFER,
                    "the buffer at %p is not in host memory. Copy it from the GPU first",
                    operation->origin.address);
    return error;
}

int check_place(const struct window *window, MPI_Aint displacement, struct transfer *transfer)
{
    bool dynamic = window->flavour == MPI_WIN_FLAVOR_DYNAMIC;
    if (displacement < 0 && !dynamic)
        return FAIL(MPI_ERR_DISP, "the displacement %lld is negative", (long long)displacement);
    if (transfer->bytes == 0) {
        layout_repeat(&transfer->target, 0, 0);
        return MPI_SUCCESS;
    }
    int64_t offset;
    if (__builtin_mul_overflow(
            displacement, target_table_read(&window->target_table, transfer->rank, COLUMN_UNIT),
            &offset) ||
        layout_shift(&transfer->target, offset))
        return FAIL(MPI_ERR_RMA_RANGE, "the displacement %lld is beyond any window",
                    (long long)displacement);
    return dynamic ? MPI_SUCCESS
                   : region_check_bounds(
                         &transfer->target,
                         target_table_read(&window->target_table, transfer->rank, COLUMN_SIZE));
}

int check_counter(const struct window *window, int counter)
{
    if (counter >= 0 && counter < window->counter_count)
        return MPI_SUCCESS;
    if (window->counter_count == 0)
        return FAIL(MPI_ERR_ARG, "the window has no counters; see wraith_win_set_counters");
    return FAIL(MPI_ERR_ARG, "the window's counters are 0 to %d, not %d", window->counter_count - 1,
                counter);
}
