/* What the offload needs from CUDA or OpenCL. Each back end loads its library when it is first
 * asked for devices, so that the program starts on a machine that has neither. */
#ifndef MD_GPU_DEVICE_H
#define MD_GPU_DEVICE_H

#include <stdbool.h>
#include <stddef.h>

#include "md/gpu/affinity.h"
#include "md/gpu/layout.h"
#include "md/nonbonded/potential.h"
#include "md/settings.h"

enum { MAX_DEVICES = 64, MAX_BATCHES = 8 };

/* The machine seems to have a device, but its driver cannot be used. */
enum { DEVICES_UNUSABLE = -1 };

/* In the order of the kernels' arguments. */
enum device_buffer {
    BUFFER_SYSTEM,
    BUFFER_PLAN,
    BUFFER_INPUT,
    BUFFER_SCRATCH,
    BUFFER_OUTPUT,
    BUFFER_FLAGS,
    BUFFER_COUNT
};

/* The remote queue has priority where the device knows priorities, and it carries the uploads. */
enum device_queue { QUEUE_REMOTE, QUEUE_LOCAL, QUEUE_COUNT };

struct device_info {
    char name[128];
    char pci_address[32]; /* such as 0000:3b:00.0, or empty if unknown */
    bool is_gpu;
};

/* The forces on a run of whole patches. */
struct device_batch {
    int index; /* below MAX_BATCHES */
    enum device_queue queue;
    int first_tile, tile_count;
    bool with_sums;
};

struct device;

/* Only open, resize and close wait for the device. Once open, a failure ends the job. */
struct device_backend {
    const char *name;
    int batches_per_launch; /* 1 if the kernel itself flags each patch as it completes */

    /* Returns the number of devices, or DEVICES_UNUSABLE. With none, error says why. */
    int (*list)(struct device_info devices[MAX_DEVICES], char *error, size_t error_size);
    struct device *(*open)(int index, const struct potential *potential, char *error,
                           size_t error_size);
    void (*close)(struct device *device);

    /* Discards a buffer's content. Returns its pinned copy on the host; NULL for the scratch. */
    void *(*resize)(struct device *device, enum device_buffer buffer, size_t bytes);
    void (*upload)(struct device *device, enum device_buffer buffer, size_t bytes);

    /* Runs after the uploads, and before later batches on either queue. */
    void (*pack)(struct device *device, const struct device_layout *layout, int tile_count);
    void (*launch)(struct device *device, const struct device_layout *layout,
                   const struct device_batch *batch);
    /* Whether the output of the latest batch with this index is on the host. */
    bool (*finished)(struct device *device, int index);
};

extern const struct device_backend cuda_backend, opencl_backend;

_Noreturn void device_fail(const char *backend, const char *call, const char *reason);

/* The index of the device nearest to the cores that this process may use. Of several that are
 * near it takes the one that the fewest processes before it have taken. */
int device_nearest(const struct device_info *devices, int count,
                   const struct gpu_affinity *affinity);

/* Opens the device that gpu_open describes, and names it in description. */
struct device *device_open(enum gpu_choice choice, const struct gpu_affinity *affinity,
                           const struct potential *potential, const struct device_backend **backend,
                           char description[256], char *error, size_t error_size);

#endif
