/* Memory laid out in a shape. MPI_Pack and MPI_Unpack say where its data belongs. */
#ifndef BUFFERS_H
#define BUFFERS_H

#include "shapes.h"

enum { GUARD = 64 };
enum role { ORIGIN, TARGET, RESULT };

/* Random bytes with room for a shape, whose address is `memory + start`. */
struct buffer {
    struct shape shape;
    char *memory;
    MPI_Aint start, bytes;
};

static inline struct buffer buffer_for(struct shape shape, enum role role, int owner)
{
    MPI_Aint lower, extent, first, span;
    MPI_Type_get_extent(shape.type, &lower, &extent);
    MPI_Type_get_true_extent(shape.type, &first, &span);
    MPI_Aint walk = (shape.count - 1) * extent;
    MPI_Aint low = first + (walk < 0 ? walk : 0), high = first + span + (walk > 0 ? walk : 0);

    struct buffer buffer = {.shape = shape, .start = GUARD + (low < 0 ? -low : 0)};
    buffer.bytes = buffer.start + high + GUARD;
    buffer.memory = allocate(buffer.bytes);
    fill_random(buffer.memory, buffer.bytes, role * MAX_RANKS + owner);
    return buffer;
}

static inline int packed_bytes(struct shape shape)
{
    int bytes;
    MPI_Type_size(shape.type, &bytes);
    return bytes * shape.count;
}

static inline void *pack(const struct buffer *buffer)
{
    int bytes = packed_bytes(buffer->shape), position = 0;
    void *packed = allocate(bytes);
    MPI_Pack(buffer->memory + buffer->start, buffer->shape.count, buffer->shape.type, packed, bytes,
             &position, MPI_COMM_SELF);
    return packed;
}

/* Does to `to` what an operation that reads `from` must do. Frees `from`. */
static inline void model(struct buffer from, struct buffer *to, bool add)
{
    int bytes = packed_bytes(to->shape), position = 0;
    unsigned *incoming = pack(&from), *old = pack(to);
    for (int i = 0; add && i < bytes / INT; i++)
        incoming[i] += old[i];
    MPI_Unpack(incoming, bytes, &position, to->memory + to->start, to->shape.count, to->shape.type,
               MPI_COMM_SELF);
    free(incoming);
    free(old);
    free(from.memory);
}

#endif
