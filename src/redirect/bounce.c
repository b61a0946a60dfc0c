#include "redirect/bounce.h"

#include "util/log.h"

#include <stdlib.h>

#if MPI_VERSION >= 4
#define SEND_TO_SELF PMPI_Sendrecv_c
#else
#define SEND_TO_SELF PMPI_Sendrecv
#endif

/* An int cannot count every buffer's bytes. */
static MPI_Datatype packed_type(int64_t bytes)
{
    MPI_Datatype parts[] = {MPI_DATATYPE_NULL, MPI_PACKED}, type;
    PMPI_Type_contiguous(MIB, MPI_PACKED, &parts[0]);
    PMPI_Type_create_struct(2, (int[]){(int)(bytes / MIB), (int)(bytes % MIB)},
                            (MPI_Aint[]){0, bytes / MIB * MIB}, parts, &type);
    PMPI_Type_free(&parts[0]);
    PMPI_Type_commit(&type);
    return type;
}

/* A message to ourselves, since every MPI that supports a GPU can send from it and receive on it.
 */
static int copy_by_native(struct buffer theirs, char *ours, int64_t bytes, bool inward)
{
    struct buffer packed = {ours, 1, packed_type(bytes)};
    struct buffer from = inward ? theirs : packed, to = inward ? packed : theirs;
    int error =
        SEND_TO_SELF(from.address, from.count, from.type, 0, JOB_TAG_UNUSED, (void *)to.address,
                     to.count, to.type, 0, JOB_TAG_UNUSED, job.alone, MPI_STATUS_IGNORE);
    PMPI_Type_free(&packed.type);
    return error ? FAIL(MPI_ERR_BUFFER, "the MPI library cannot copy the buffer at %p",
                        theirs.address)
                 : MPI_SUCCESS;
}

static int stand_in(char **room, int64_t bytes, int64_t *base, struct layout *layout)
{
    *room = malloc(bytes);
    if (!*room)
        return FAIL(MPI_ERR_NO_MEM, "cannot allocate %s for a copy of a buffer. Split the transfer",
                    log_size((double)bytes).text);
    *base = (intptr_t)*room;
    layout_release(layout);
    layout_set_flat(layout, bytes);
    return MPI_SUCCESS;
}

int bounce_begin(struct bounce *bounce, const struct operation *operation,
                 struct transfer *transfer, const void **compare)
{
    int error = MPI_SUCCESS;
    int64_t supplied = transfer->origin.size;
    bounce->origin = bounce->result = NULL;
    layout_copy(&bounce->result_layout, &transfer->result);
    if (bounce_is_on_device(transfer->origin_base, &transfer->origin)) {
        error = stand_in(&bounce->origin, supplied, &transfer->origin_base, &transfer->origin);
        if (!error)
            error = copy_by_native(operation->origin, bounce->origin, supplied, true);
    }
    if (!error && *compare && device_holds(*compare)) {
        struct buffer theirs = {*compare, 1, operation->origin.type};
        error = copy_by_native(theirs, bounce->compare, supplied, true);
        *compare = bounce->compare;
    }
    if (!error && transfer->action.fetches && transfer->bytes > 0)
        error =
            stand_in(&bounce->result, transfer->bytes, &transfer->result_base, &transfer->result);
    return error;
}

int bounce_deliver(const struct bounce *bounce, const struct operation *operation, int64_t bytes)
{
    const struct layout *layout = &bounce->result_layout;
    int64_t base = (intptr_t)operation->result.address;
    bytes = smaller(bytes, layout->size);
    if (!bounce->result || bytes == 0)
        return MPI_SUCCESS;
    if (bounce_is_on_device(base, layout))
        return copy_by_native(operation->result, bounce->result, bytes, false);
    struct cursor result;
    cursor_start(&result, layout, base);
    cursor_unpack(&result, bounce->result, bytes);
    return MPI_SUCCESS;
}

void bounce_release(struct bounce *bounce)
{
    free(bounce->origin);
    free(bounce->result);
    layout_release(&bounce->result_layout);
}
