#include "driver.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"

struct driver {
    const struct sample *sample;
    float **forces;
    int home_count;

    struct gpu *gpu; /* or else the following */
    struct nonbonded *nonbonded;
    struct nonbonded_workspace *workspace;
    struct nonbonded_patch **patches;
    struct nonbonded_compute **computes;
};

static void create_computes(struct driver *driver)
{
    const struct sample *sample = driver->sample;
    driver->workspace = nonbonded_workspace_create(driver->nonbonded);
    driver->patches = allocate(sample->patch_count, sizeof(struct nonbonded_patch *));
    driver->computes = allocate(sample->compute_count, sizeof(struct nonbonded_compute *));
    for (int p = 0; p < sample->patch_count; p++)
        driver->patches[p] = nonbonded_patch_create(driver->nonbonded);
    for (int c = 0; c < sample->compute_count; c++) {
        struct gpu_compute compute = sample->computes[c];
        driver->computes[c] = nonbonded_compute_create(
            driver->patches[compute.a], compute.b < 0 ? NULL : driver->patches[compute.b]);
    }
}

struct driver *driver_open(const struct sample *sample, const char *name, int proxy_count)
{
    struct driver *driver = allocate(1, sizeof *driver);
    driver->sample = sample;
    driver->home_count = sample->patch_count - proxy_count;
    driver->forces = allocate(sample->patch_count, sizeof *driver->forces);
    struct fixed_settings settings = sample->settings;
    char error[2048];
    if (!strcmp(name, "cuda") || !strcmp(name, "opencl")) {
        settings.gpu = strcmp(name, "cuda") == 0 ? GPU_CHOICE_CUDA : GPU_CHOICE_OPENCL;
        driver->gpu =
            gpu_open(&sample->system, &settings, &(struct gpu_affinity){0}, error, sizeof error);
    } else {
        snprintf(settings.kernel, sizeof settings.kernel, "%s", name);
        driver->nonbonded = nonbonded_create(&sample->system, &settings, error, sizeof error);
    }
    if (!driver->gpu && !driver->nonbonded) {
        fprintf(stderr, "wraith-md-kernels: %s\n", error);
        exit(EXIT_FAILURE);
    }
    if (driver->nonbonded)
        create_computes(driver);
    driver_assign(driver);
    return driver;
}

void driver_close(struct driver *driver)
{
    for (int c = 0; driver->computes && c < driver->sample->compute_count; c++)
        nonbonded_compute_destroy(driver->computes[c]);
    for (int p = 0; p < driver->sample->patch_count; p++) {
        if (driver->patches)
            nonbonded_patch_destroy(driver->patches[p]);
        free(driver->forces[p]);
    }
    free(driver->computes);
    free(driver->patches);
    nonbonded_workspace_destroy(driver->workspace);
    nonbonded_destroy(driver->nonbonded);
    gpu_close(driver->gpu);
    free(driver->forces);
    free(driver);
}

const char *driver_description(const struct driver *driver)
{
    return driver->gpu ? gpu_description(driver->gpu) : nonbonded_kernel_name(driver->nonbonded);
}

bool driver_uses_gpu(const struct driver *driver)
{
    return driver->gpu != NULL;
}

void driver_assign(struct driver *driver)
{
    const struct sample *sample = driver->sample;
    struct gpu_patch *patches = allocate(sample->patch_count, sizeof *patches);
    for (int p = 0; p < sample->patch_count; p++) {
        const struct sample_patch *patch = &sample->patches[p];
        free(driver->forces[p]);
        driver->forces[p] = allocate(3 * (size_t)patch->count, sizeof(float));
        patches[p] = (struct gpu_patch){.count = patch->count, .atoms = patch->atoms};
        if (!driver->gpu)
            nonbonded_patch_set_atoms(driver->patches[p], patch->count, patch->atoms, true);
    }
    if (driver->gpu)
        gpu_assign(driver->gpu, sample->patch_count, driver->home_count, patches,
                   sample->compute_count, sample->computes, true);
    free(patches);
}

static void take_forces(struct driver *driver, enum gpu_result result, int first, int end,
                        struct nonbonded_sums *sums)
{
    while (!gpu_has_finished(driver->gpu, result))
        sched_yield(); /* an OpenCL device may be this very core */
    for (int p = first; p < end; p++)
        gpu_add_forces(driver->gpu, p, driver->forces[p], sums);
}

static void step_on_gpu(struct driver *driver, unsigned wants, struct nonbonded_sums *sums)
{
    const struct sample *sample = driver->sample;
    for (int p = 0; p < driver->home_count; p++)
        gpu_set_coordinates(driver->gpu, p, sample->patches[p].coordinates);
    gpu_launch_local(driver->gpu, sample->offsets, wants);
    for (int p = driver->home_count; p < sample->patch_count; p++)
        gpu_set_coordinates(driver->gpu, p, sample->patches[p].coordinates);
    gpu_launch_remote(driver->gpu);
    take_forces(driver, GPU_PROXIES, driver->home_count, sample->patch_count, sums);
    take_forces(driver, GPU_HOMES, 0, driver->home_count, sums);
}

static void step_on_cpu(struct driver *driver, unsigned wants, struct nonbonded_sums *sums)
{
    const struct sample *sample = driver->sample;
    for (int p = 0; p < sample->patch_count; p++)
        nonbonded_patch_set_coordinates(driver->patches[p], sample->patches[p].coordinates);
    for (int c = 0; c < sample->compute_count; c++)
        nonbonded_compute_run(driver->computes[c], sample->offsets + (size_t)3 * c, wants,
                              driver->workspace, sums);
    for (int p = 0; p < sample->patch_count; p++)
        nonbonded_patch_take_forces(driver->patches[p], driver->forces[p]);
}

struct nonbonded_sums driver_step(struct driver *driver, unsigned wants)
{
    for (int p = 0; p < driver->sample->patch_count; p++)
        memset(driver->forces[p], 0, sizeof(float) * 3 * driver->sample->patches[p].count);
    struct nonbonded_sums sums = {0};
    (driver->gpu ? step_on_gpu : step_on_cpu)(driver, wants, &sums);
    return sums;
}

const float *driver_forces(const struct driver *driver, int patch)
{
    return driver->forces[patch];
}
