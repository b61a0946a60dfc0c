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

enum { MAX_DEVICES = 64 };

/* The machine seems to have a device, but its driver cannot be used. */
enum { DEVICES_UNUSABLE = -1 };

/* In the order of the kernels' arguments. */
enum device_buffer {
    BUFFER_SYSTEM,
    BUFFER_PLAN,
    BUFFER_INPUT,
    BUFFER_SLOTS,
    BUFFER_LISTS, /* one for each locality */
    BUFFER_TALLY = BUFFER_LISTS + LOCALITIES,
    BUFFER_ACCUMULATORS,
    BUFFER_MESH,
    BUFFER_OUTPUT,
    BUFFER_COUNT
};

#define KERNEL_CONSTANT(name) KERNEL_##name,
enum device_kernel { DEVICE_KERNELS(KERNEL_CONSTANT) KERNEL_COUNT };
extern const char *const device_kernel_names[KERNEL_COUNT];

/* Each does its work in order. The local one gives way to the others. */
enum device_queue { QUEUE_LOCAL = LOCAL_WORK, QUEUE_REMOTE = REMOTE_WORK, QUEUE_MESH, QUEUE_COUNT };

/* Points in the queues. The first three are the ends of their steps. */
enum device_event { EVENT_UNPACKED = QUEUE_COUNT, EVENT_REMOTE_FORCES, EVENT_COUNT };

struct device_info {
    char name[128];
    char pci_address[32]; /* such as 0000:3b:00.0, or empty if unknown */
    bool is_gpu;
};

/* In 4-byte words. */
struct device_range {
    enum device_buffer buffer;
    size_t first, count;
};

struct device;

/* Only open, close, resize and drain wait for the device. Once open, a failure ends the job. */
struct device_backend {
    const char *name;
    bool has_one_queue; /* all work runs in the order in which it was given */

    /* Returns the number of devices, or DEVICES_UNUSABLE. With none, error says why. */
    int (*list)(struct device_info devices[MAX_DEVICES], char *error, size_t error_size);
    struct device *(*open)(int index, const struct potential *potential, char *error,
                           size_t error_size);
    void (*close)(struct device *device);

    /* Replaces a buffer by one of zeros. Returns its pinned copy on the host, if one is wanted. */
    void *(*resize)(struct device *device, enum device_buffer buffer, size_t bytes, bool pinned);
    void (*upload)(struct device *device, enum device_queue queue, struct device_range range);
    void (*download)(struct device *device, enum device_queue queue, struct device_range range);

    /* For the warps from layout->first to layout->end, of which there must be some. */
    void (*launch)(struct device *device, enum device_queue queue, enum device_kernel kernel,
                   const struct device_layout *layout);

    void (*record)(struct device *device, enum device_queue queue, int event);
    /* The queue's later work waits for the event's latest record. */
    void (*await)(struct device *device, enum device_queue queue, int event);
    bool (*has_reached)(struct device *device, int event);
    void (*drain)(struct device *device, enum device_queue queue);

    /* The transforms between layout->grid and layout->waves, in the mesh's queue. NULL if the back
     * end has none. plan returns false, with a message, if they cannot be had here. */
    bool (*plan_transforms)(struct device *device, const int size[3], char *error,
                            size_t error_size);
    void (*transform)(struct device *device, const struct device_layout *layout, bool forward);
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
