#include "redirect/transfer.h"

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
