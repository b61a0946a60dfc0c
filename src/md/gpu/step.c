/* A step of the offload: coordinates in, the local and the remote launch, and forces out. */
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/gpu/offload.h"
#include "md/nonbonded/tabulate.h"

struct gpu *gpu_open(const struct system *system, const struct fixed_settings *settings,
                     const struct gpu_affinity *affinity, char *error, size_t error_size)
{
    if (!tabulate_supports(settings, error, error_size))
        return NULL;
    struct gpu *gpu = allocate(1, sizeof *gpu);
    gpu->layout.potential = tabulate_potential(settings);
    gpu->device = device_open(settings->gpu, affinity, &gpu->layout.potential, &gpu->backend,
                              gpu->description, error, error_size);
    if (!gpu->device) {
        free(gpu);
        return NULL;
    }
    lists_open(gpu, system, settings);
    plan_upload_system(gpu, system, settings);
    return gpu;
}

void gpu_close(struct gpu *gpu)
{
    if (!gpu)
        return;
    gpu->backend->close(gpu->device);
    lists_close(gpu);
    free(gpu->compute_links);
    free(gpu);
}

const char *gpu_description(const struct gpu *gpu)
{
    return gpu->description;
}

void gpu_set_coordinates(struct gpu *gpu, int patch, const float *coordinates)
{
    const struct device_patch *placed = &gpu->patches[patch];
    if (placed->atom_count == 0)
        return;
    memcpy((float *)gpu->host[BUFFER_INPUT] + (size_t)3 * placed->first_slot, coordinates,
           sizeof(float[3]) * placed->atom_count);
    lists_follow_patch(gpu, patch, coordinates);
}

/* The links travel only after a migration, or if the cell has changed. */
static void set_shifts(struct gpu *gpu, const double *offsets)
{
    bool changed = !gpu->lists[LOCAL_WORK].is_made && !gpu->lists[REMOTE_WORK].is_made;
    for (int c = 0; c < gpu->compute_count; c++) {
        struct device_link *link = &gpu->links[gpu->compute_links[c]];
        for (int axis = 0; axis < 3 && !link->is_self; axis++) {
            float shift = (float)offsets[3 * c + axis];
            changed |= shift != link->shift[axis];
            link->shift[axis] = shift;
        }
    }
    size_t words = gpu->compute_count * sizeof(struct device_link) / WORD;
    if (changed)
        buffer_upload(gpu, QUEUE_LOCAL,
                      (struct device_range){BUFFER_PLAN, gpu->layout.links, words});
}

static void unpack(struct gpu *gpu, int locality)
{
    int first = gpu->first_tiles[locality], end = gpu->first_tiles[locality + 1];
    buffer_upload(gpu, locality, buffer_tiles(BUFFER_INPUT, first, end));
    buffer_launch(gpu, locality, KERNEL_unpack, first, end);
}

static void compute(struct gpu *gpu, int locality, int first_chunk, int end)
{
    buffer_launch(gpu, locality, gpu->wants ? KERNEL_forces_and_sums : KERNEL_forces, first_chunk,
                  end);
}

static void finish(struct gpu *gpu, int locality)
{
    int first = gpu->first_tiles[locality], end = gpu->first_tiles[locality + 1];
    buffer_launch(gpu, locality, KERNEL_finish, first, end);
    buffer_download(gpu, locality, buffer_tiles(BUFFER_OUTPUT, first, end));
    gpu->backend->record(gpu->device, locality, locality);
}

static bool has_proxies(const struct gpu *gpu)
{
    return gpu->patch_count > gpu->home_count;
}

static void count_step(struct gpu *gpu)
{
    struct gpu_counts *counts = &gpu->counts;
    counts->steps++;
    counts->searches += gpu->has_searched;
    counts->bytes_up += gpu->has_searched ? 0 : gpu->bytes_up;
    counts->bytes_down += gpu->has_searched ? 0 : gpu->bytes_down;
    for (int locality = 0; locality < LOCALITIES; locality++)
        counts->pairs += gpu->lists[locality].passes * WARP_LANES * CLUSTER_ATOMS;
}

void gpu_launch_local(struct gpu *gpu, const double *offsets, unsigned wants)
{
    gpu->wants = wants;
    gpu->has_searched = false;
    gpu->bytes_up = gpu->bytes_down = 0;
    set_shifts(gpu, offsets);
    unpack(gpu, LOCAL_WORK);
    if (has_proxies(gpu) || gpu->has_mesh)
        gpu->backend->record(gpu->device, QUEUE_LOCAL, EVENT_UNPACKED);
    lists_renew_if_stale(gpu, LOCAL_WORK);

    /* Where nothing can overtake, half is held back to run while the proxies' forces travel. */
    int chunks = gpu->lists[LOCAL_WORK].chunk_count;
    gpu->local_chunks_started =
        has_proxies(gpu) && gpu->backend->has_one_queue ? chunks / 2 : chunks;
    compute(gpu, LOCAL_WORK, 0, gpu->local_chunks_started);
}

void gpu_launch_remote(struct gpu *gpu)
{
    const struct device_backend *backend = gpu->backend;
    if (has_proxies(gpu)) {
        backend->await(gpu->device, QUEUE_REMOTE, EVENT_UNPACKED);
        unpack(gpu, REMOTE_WORK);
        lists_renew_if_stale(gpu, REMOTE_WORK);
        compute(gpu, REMOTE_WORK, 0, gpu->lists[REMOTE_WORK].chunk_count);
        backend->record(gpu->device, QUEUE_REMOTE, EVENT_REMOTE_FORCES);
        finish(gpu, REMOTE_WORK);
        compute(gpu, LOCAL_WORK, gpu->local_chunks_started, gpu->lists[LOCAL_WORK].chunk_count);
        backend->await(gpu->device, QUEUE_LOCAL, EVENT_REMOTE_FORCES);
    }
    finish(gpu, LOCAL_WORK);
    count_step(gpu);
}

bool gpu_has_finished(struct gpu *gpu, enum gpu_result result)
{
    static const int events[] = {
        [GPU_HOMES] = QUEUE_LOCAL, [GPU_PROXIES] = QUEUE_REMOTE, [GPU_MESH] = QUEUE_MESH};
    return (result == GPU_PROXIES && !has_proxies(gpu)) ||
           gpu->backend->has_reached(gpu->device, events[result]);
}

void step_add_sums(const float values[SUM_COUNT], unsigned wants, struct nonbonded_sums *sums)
{
    static const int component[3][3] = {{2, 5, 6}, {5, 3, 7}, {6, 7, 4}};
    if (wants & NONBONDED_ENERGY) {
        sums->electrostatic += values[0];
        sums->van_der_waals += values[1];
    }
    for (int m = 0; m < 3 && (wants & NONBONDED_VIRIAL); m++)
        for (int n = 0; n < 3; n++)
            sums->virial[m][n] += values[component[m][n]];
}

void gpu_add_forces(const struct gpu *gpu, int patch, float *forces, struct nonbonded_sums *sums)
{
    const struct device_patch *placed = &gpu->patches[patch];
    const float *output = (float *)gpu->host[BUFFER_OUTPUT] + (size_t)3 * placed->first_slot;
    int count = 3 * placed->atom_count;
    for (int k = 0; k < count; k++)
        forces[k] += output[k];
    if (count)
        step_add_sums(output + count, gpu->wants, sums);
}

struct gpu_counts gpu_counts(const struct gpu *gpu)
{
    return gpu->counts;
}
