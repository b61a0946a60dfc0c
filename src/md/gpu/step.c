/* A step of the offload: coordinates in, two launches, and forces out patch by patch. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/gpu/offload.h"
#include "md/nonbonded/tabulate.h"

/* Where the kernel flags patches itself, the driver is asked only so that a failure is noticed, and
 * once after each launch, because under WSL it holds launches back until it is asked. */
enum { POLLS_PER_QUERY = 1024 };

struct gpu *gpu_open(const struct system *system, const struct fixed_settings *settings,
                     const struct gpu_affinity *affinity, char *error, size_t error_size)
{
    if (!tabulate_supports(settings, error, error_size))
        return NULL;
    struct potential potential = tabulate_potential(settings);
    struct gpu *gpu = allocate(1, sizeof *gpu);
    gpu->device = device_open(settings->gpu, affinity, &potential, &gpu->backend, gpu->description,
                              error, error_size);
    if (!gpu->device) {
        free(gpu);
        return NULL;
    }
    plan_upload_system(gpu, system, settings);
    return gpu;
}

void gpu_close(struct gpu *gpu)
{
    if (!gpu)
        return;
    gpu->backend->close(gpu->device);
    free(gpu->links);
    free(gpu->awaited);
    free(gpu->order);
    free(gpu->patches);
    free(gpu);
}

const char *gpu_description(const struct gpu *gpu)
{
    return gpu->description;
}

void gpu_set_coordinates(struct gpu *gpu, int patch, const float *coordinates)
{
    const struct planned_patch *planned = &gpu->patches[patch];
    float *input = (float *)gpu->host[BUFFER_INPUT] + (size_t)planned->first_tile * TILE_ATOMS * 3;
    if (planned->count)
        memcpy(input, coordinates, sizeof *input * 3 * planned->count);
}

static void launch_queue(struct gpu *gpu, enum device_queue queue)
{
    for (int index = 0; index < gpu->batch_count; index++) {
        struct device_batch *batch = &gpu->batches[index];
        if (batch->queue != queue)
            continue;
        gpu->states[index] = batch->tile_count ? BATCH_RUNNING : BATCH_FINISHED;
        batch->with_sums = gpu->wants != NONBONDED_FORCES;
        gpu->layout.first_group = batch->first_tile * TILE_GROUPS;
        if (batch->tile_count)
            gpu->backend->launch(gpu->device, &gpu->layout, batch);
    }
}

void gpu_launch_remote(struct gpu *gpu, const double *offsets, unsigned wants)
{
    gpu->wants = wants;
    gpu->layout.step = gpu->layout.step % INT_MAX + 1;
    gpu->first_awaited = 0;
    gpu->idle_polls = 0;
    memcpy(gpu->awaited, gpu->order, gpu->patch_count * sizeof *gpu->awaited);
    for (int index = 0; index < gpu->batch_count; index++)
        gpu->states[index] = BATCH_IDLE;

    float *shifts = (float *)gpu->host[BUFFER_INPUT] + gpu->layout.shifts;
    for (int index = 0; index < gpu->link_count; index++) {
        struct planned_link link = gpu->links[index];
        for (int axis = 0; axis < 3; axis++)
            shifts[4 * index + axis] =
                link.sign ? (float)(link.sign * offsets[3 * link.compute + axis]) : 0;
    }
    if (gpu->tile_count) {
        gpu->backend->upload(gpu->device, BUFFER_INPUT, gpu->words[BUFFER_INPUT] * sizeof(float));
        gpu->backend->pack(gpu->device, &gpu->layout, gpu->tile_count);
    }
    launch_queue(gpu, QUEUE_REMOTE);
}

void gpu_launch_local(struct gpu *gpu)
{
    launch_queue(gpu, QUEUE_LOCAL);
}

static int take_ready_patch(struct gpu *gpu)
{
    const int *flags = gpu->host[BUFFER_FLAGS];
    for (int k = gpu->first_awaited; k < gpu->patch_count; k++) {
        int patch = gpu->awaited[k];
        if (gpu->patches[patch].count == 0 ||
            gpu->states[gpu->patches[patch].batch] == BATCH_FINISHED ||
            __atomic_load_n(&flags[patch], __ATOMIC_ACQUIRE) == gpu->layout.step) {
            gpu->awaited[k] = gpu->awaited[gpu->first_awaited++];
            return patch;
        }
    }
    return -1;
}

int gpu_poll(struct gpu *gpu)
{
    int patch = take_ready_patch(gpu);
    if (patch >= 0 || gpu->first_awaited == gpu->patch_count)
        return patch;
    if (gpu->backend->batches_per_launch == 1 && gpu->idle_polls++ % POLLS_PER_QUERY)
        return -1;
    for (int index = 0; index < gpu->batch_count; index++)
        if (gpu->states[index] == BATCH_RUNNING && gpu->backend->finished(gpu->device, index))
            gpu->states[index] = BATCH_FINISHED;
    return take_ready_patch(gpu);
}

static void add_sums(const double totals[GROUP_SUMS], unsigned wants, struct nonbonded_sums *sums)
{
    static const int component[3][3] = {{2, 5, 6}, {5, 3, 7}, {6, 7, 4}};
    if (wants & NONBONDED_ENERGY) {
        sums->electrostatic += totals[0];
        sums->van_der_waals += totals[1];
    }
    for (int m = 0; m < 3 && (wants & NONBONDED_VIRIAL); m++)
        for (int n = 0; n < 3; n++)
            sums->virial[m][n] += totals[component[m][n]];
}

void gpu_add_forces(const struct gpu *gpu, int patch, float *forces, struct nonbonded_sums *sums)
{
    const struct planned_patch *planned = &gpu->patches[patch];
    const float *tile =
        (float *)gpu->host[BUFFER_OUTPUT] + (size_t)planned->first_tile * TILE_OUTPUT;
    double totals[GROUP_SUMS] = {0};
    for (int left = planned->count; left > 0; left -= TILE_ATOMS, tile += TILE_OUTPUT) {
        int values = 3 * (left < TILE_ATOMS ? left : TILE_ATOMS);
        for (int k = 0; k < values; k++)
            forces[k] += tile[k];
        forces += values;
        for (int group = 0; group < TILE_GROUPS && gpu->wants; group++)
            for (int k = 0; k < GROUP_SUMS; k++)
                totals[k] += tile[3 * TILE_ATOMS + group * GROUP_SUMS + k];
    }
    add_sums(totals, gpu->wants, sums);
}
