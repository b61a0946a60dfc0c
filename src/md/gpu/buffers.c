/* The device's buffers: their growth, their transfers, and the launches on them. */
#include <limits.h>

#include "md/gpu/offload.h"

enum { ALIGNED_WORDS = 64 };

int buffer_append(struct gpu *gpu, enum device_buffer buffer, size_t words)
{
    size_t start = gpu->words[buffer];
    gpu->words[buffer] += (words / ALIGNED_WORDS + 1) * ALIGNED_WORDS;
    if (gpu->words[buffer] > INT_MAX)
        device_fail(gpu->backend->name, "laying out the system", "an array would exceed 8 GiB");
    return (int)start;
}

/* With room to grow, because pinning memory is slow and patches change at every migration. */
int32_t *buffer_provide(struct gpu *gpu, enum device_buffer buffer)
{
    static const bool is_pinned[BUFFER_COUNT] = {
        [BUFFER_SYSTEM] = true, [BUFFER_PLAN] = true,   [BUFFER_INPUT] = true,
        [BUFFER_TALLY] = true,  [BUFFER_OUTPUT] = true,
    };
    if (gpu->words[buffer] > gpu->capacity[buffer]) {
        gpu->capacity[buffer] = gpu->words[buffer] + gpu->words[buffer] / 8;
        gpu->host[buffer] = gpu->backend->resize(gpu->device, buffer, gpu->capacity[buffer] * WORD,
                                                 is_pinned[buffer]);
    }
    return gpu->host[buffer];
}

void buffer_upload(struct gpu *gpu, enum device_queue queue, struct device_range range)
{
    gpu->bytes_up += (int64_t)range.count * WORD;
    if (range.count)
        gpu->backend->upload(gpu->device, queue, range);
}

void buffer_download(struct gpu *gpu, enum device_queue queue, struct device_range range)
{
    gpu->bytes_down += (int64_t)range.count * WORD;
    if (range.count)
        gpu->backend->download(gpu->device, queue, range);
}

struct device_range buffer_tiles(enum device_buffer buffer, int first, int end)
{
    size_t words = (size_t)3 * TILE_ATOMS;
    return (struct device_range){buffer, words * first, words * (end - first)};
}

void buffer_launch(struct gpu *gpu, enum device_queue queue, enum device_kernel kernel, int first,
                   int end)
{
    gpu->layout.first = first;
    gpu->layout.end = end;
    gpu->layout.locality = queue == QUEUE_REMOTE ? REMOTE_WORK : LOCAL_WORK;
    if (first < end)
        gpu->backend->launch(gpu->device, queue, kernel, &gpu->layout);
}
