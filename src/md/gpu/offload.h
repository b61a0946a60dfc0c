/* The state of the offload, shared by plan.c, which lays the work out, and step.c, which runs it.
 */
#ifndef MD_GPU_OFFLOAD_H
#define MD_GPU_OFFLOAD_H

#include "md/gpu/device.h"
#include "md/gpu/gpu.h"

struct planned_patch {
    int count, first_tile, tile_count;
    int batch;
};

/* A link's shift is sign times its compute's offset. */
struct planned_link {
    int compute, sign;
};

enum batch_state { BATCH_IDLE, BATCH_RUNNING, BATCH_FINISHED };

struct gpu {
    const struct device_backend *backend;
    struct device *device;
    char description[256];

    struct device_layout layout;
    void *host[BUFFER_COUNT];
    size_t words[BUFFER_COUNT], capacity[BUFFER_COUNT]; /* in use and allocated */

    int patch_count, tile_count, link_count, batch_count;
    struct planned_patch *patches;
    struct planned_link *links;
    int *order; /* the patches as they lie on the device */
    struct device_batch batches[MAX_BATCHES];

    /* Of the step under way. */
    unsigned wants;
    enum batch_state states[MAX_BATCHES];
    int *awaited; /* from first_awaited on, the patches that gpu_poll has yet to name */
    int first_awaited;
    unsigned idle_polls;
};

void plan_upload_system(struct gpu *gpu, const struct system *system,
                        const struct fixed_settings *settings);

#endif
