/* Host memory that stands in for an operation's buffers: for those on a GPU, which the MPI library
 * copies for us, and for a result that is too small. The functions return MPI error classes, and
 * their callers hold the global lock. */
#ifndef REDIRECT_BOUNCE_H
#define REDIRECT_BOUNCE_H

#include "memory/device.h"
#include "redirect/operation.h"

struct bounce {
    char *origin, *result; /* NULL for a side that needs none */
    char compare[LARGEST_ELEMENT];
    struct layout result_layout; /* the program's */
};

static inline bool bounce_is_on_device(int64_t base, const struct layout *layout)
{
    return layout->size > 0 && device_holds((const void *)(base + layout->low));
}

static inline bool bounce_is_needed(const struct operation *operation,
                                    const struct transfer *transfer)
{
    return (transfer->action.fetches && transfer->result.size < transfer->bytes) ||
           (device_is_possible && (bounce_is_on_device(transfer->origin_base, &transfer->origin) ||
                                   bounce_is_on_device(transfer->result_base, &transfer->result) ||
                                   (operation->compare && device_holds(operation->compare))));
}

/* Copies the operands in, and points the transfer and `compare` at the bounce. Always release it.
 */
int bounce_begin(struct bounce *bounce, const struct operation *operation,
                 struct transfer *transfer, const void **compare);

/* Once the `bytes` that were fetched have come: gives the program as many as it has room for. */
int bounce_deliver(const struct bounce *bounce, const struct operation *operation, int64_t bytes);

void bounce_release(struct bounce *bounce);

#endif
