#include "redirect/batch_repeat.h"

#include "datatype/datatype.h"
#include "memory/device.h"

static bool has_one_type(const struct operation *operation)
{
    return operation->origin.type == operation->target.type &&
           operation->origin.count == operation->target.count;
}

void batch_repeat_note(struct last_write *last, uint64_t serial, const struct window *window,
                       const struct operation *operation, const struct transfer *transfer)
{
    last->window = NULL;
    /* The program may free a derived type, and get its handle again for another. */
    if (transfer->action.fetches || window->flavour == MPI_WIN_FLAVOR_DYNAMIC || job.wants_trace ||
        !has_one_type(operation) || !datatype_find_known(operation->target.type))
        return;
    last->window = window;
    last->operation = *operation;
    last->serial = serial;
    last->bytes = transfer->bytes;
    last->unit = target_table_read(&window->target_table, transfer->rank, COLUMN_UNIT);
    last->last_offset =
        target_table_read(&window->target_table, transfer->rank, COLUMN_SIZE) - transfer->bytes;
}

bool batch_repeat(const struct last_write *last, struct batches *batches, struct window *window,
                  const struct operation *operation)
{
    const struct operation *model = &last->operation;
    int64_t offset;
    if (window != last->window || operation->target.rank != model->target.rank ||
        operation->kind != model->kind || operation->op != model->op ||
        operation->target.type != model->target.type ||
        operation->target.count != model->target.count || !has_one_type(operation) ||
        !operation->origin.address || device_holds(operation->origin.address) ||
        __builtin_mul_overflow(operation->target.displacement, last->unit, &offset) || offset < 0 ||
        offset > last->last_offset ||
        !batch_add_alike(batches, last->serial, offset, operation->origin.address))
        return false;
    stats_operation(window->stats, ROUTE_GHOST, last->bytes);
    return true;
}
