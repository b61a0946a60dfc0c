#include "redirect/batch_repeat.h"

#include "datatype/datatype.h"
#include "memory/device.h"
#include "redirect/batch.h"
#include "redirect/pending.h"

/* It lasts no longer than its batch, which every end of an epoch sends. */
static struct {
    const struct window *window;
    struct operation operation;
    uint64_t serial;
    int64_t bytes, unit, last_offset;
} last;

static bool has_one_type(const struct operation *operation)
{
    return operation->origin.type == operation->target.type &&
           operation->origin.count == operation->target.count;
}

void precedent_note(const struct window *window, const struct operation *operation,
                    const struct transfer *transfer)
{
    last.window = NULL;
    /* The program may free a derived type, and get its handle again for another. */
    if (transfer->action.fetches || window->flavour == MPI_WIN_FLAVOR_DYNAMIC || job.wants_trace ||
        !has_one_type(operation) || !datatype_find_known(operation->target.type))
        return;
    last.window = window;
    last.operation = *operation;
    last.serial = batch_serial();
    last.bytes = transfer->bytes;
    last.unit = ledger_read(&window->ledger, transfer->rank, COLUMN_UNIT);
    last.last_offset = ledger_read(&window->ledger, transfer->rank, COLUMN_SIZE) - transfer->bytes;
}

bool precedent_follow(struct window *window, const struct operation *operation)
{
    const struct operation *model = &last.operation;
    int64_t offset;
    if (window != last.window || operation->target.rank != model->target.rank ||
        operation->kind != model->kind || operation->op != model->op ||
        operation->target.type != model->target.type ||
        operation->target.count != model->target.count || !has_one_type(operation) ||
        !operation->origin.address || device_holds(operation->origin.address) || convoys_waiting ||
        __builtin_mul_overflow(operation->target.displacement, last.unit, &offset) || offset < 0 ||
        offset > last.last_offset || !batch_repeat(last.serial, offset, operation->origin.address))
        return false;
    tally_operation(window->tally, ROUTE_GHOST, last.bytes);
    return true;
}
