/* Chooses a back end and one of its devices. */
#include "md/gpu/device.h"

#include "md/base/fatal.h"

#include <stdio.h>
#include <unistd.h>

#define KERNEL_NAME(name) #name,
const char *const device_kernel_names[KERNEL_COUNT] = {DEVICE_KERNELS(KERNEL_NAME)};

_Noreturn void device_fail(const char *backend, const char *call, const char *reason)
{
    die("%s failed in %s: %s. --gpu off runs without the device.", backend, call, reason);
}

/* Asking OpenCL for its devices loads every installed driver, and one for the CPU brings a compiler
 * and threads with it. That is not worth it on a machine with no GPU's device file. */
static bool may_have_gpu(void)
{
    static const char *const files[] = {"/dev/dri", "/dev/kfd", "/dev/nvidiactl", "/dev/dxg"};
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (access(files[i], F_OK) == 0)
            return true;
    return false;
}

enum { NO_DEVICE = DEVICES_UNUSABLE - 1 };

/* Returns the back end's index of the device to use, NO_DEVICE or DEVICES_UNUSABLE. Any GPU beats
 * every other device. */
static int choose(const struct device_backend *backend, bool gpus_only,
                  const struct gpu_affinity *affinity, char description[256], char *error,
                  size_t error_size)
{
    struct device_info devices[MAX_DEVICES];
    int indices[MAX_DEVICES], count = backend->list(devices, error, error_size), kept = 0;
    for (int i = 0; i < count; i++)
        gpus_only |= devices[i].is_gpu;
    for (int i = 0; i < count; i++)
        if (devices[i].is_gpu || !gpus_only) {
            indices[kept] = i;
            devices[kept++] = devices[i];
        }
    if (kept == 0)
        return count == DEVICES_UNUSABLE ? count : NO_DEVICE;
    int nearest = device_nearest(devices, kept, affinity);
    snprintf(description, 256, "%s (%s device %d)", devices[nearest].name, backend->name,
             indices[nearest]);
    return indices[nearest];
}

struct device *device_open(enum gpu_choice choice, const struct gpu_affinity *affinity,
                           const struct potential *potential, const struct device_backend **backend,
                           char description[256], char *error, size_t error_size)
{
    bool automatic = choice == GPU_CHOICE_AUTO;
    const struct device_backend *candidates[] = {
        choice == GPU_CHOICE_CUDA || automatic ? &cuda_backend : NULL,
        choice == GPU_CHOICE_OPENCL || (automatic && may_have_gpu()) ? &opencl_backend : NULL,
    };
    char complaint[512] = ""; /* of no interest if a later back end reaches the GPU */
    *error = '\0';
    for (size_t i = 0; i < sizeof candidates / sizeof candidates[0]; i++) {
        if (!(*backend = candidates[i]))
            continue;
        char reason[2048] = "";
        int index = choose(*backend, automatic, affinity, description, reason, sizeof reason);
        struct device *device =
            index < 0 ? NULL : (*backend)->open(index, potential, reason, sizeof reason);
        if (device)
            return device;
        if (!automatic)
            snprintf(error, error_size, "cannot use a%s %s device: %s. --gpu off runs on the CPU.",
                     *backend == &opencl_backend ? "n" : "", (*backend)->name, reason);
        else if (index >= 0)
            fprintf(stderr, "wraith-md: warning: not using %s: %s.\n", description, reason);
        else if (index == DEVICES_UNUSABLE)
            snprintf(complaint, sizeof complaint, "cannot use %s: %.400s", (*backend)->name,
                     reason);
    }
    if (*complaint) {
        char host[256] = "";
        gethostname(host, sizeof host - 1);
        fprintf(stderr, "wraith-md: warning: %s %s.\n", host, complaint);
    }
    return NULL;
}
