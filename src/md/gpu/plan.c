/* Lays the system, the patches and the computes out in the device's buffers. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/gpu/offload.h"
#include "md/nonbonded/tabulate.h"

enum { WORD = 4, ALIGNED_WORDS = 4 };

/* Adds an array to the end of a buffer's layout, and returns where it starts. */
static int append(struct gpu *gpu, enum device_buffer buffer, size_t words)
{
    size_t start = gpu->words[buffer];
    gpu->words[buffer] += (words / ALIGNED_WORDS + 1) * ALIGNED_WORDS;
    if (gpu->words[buffer] > INT_MAX)
        device_fail(gpu->backend->name, "laying out the system", "an array would exceed 8 GiB");
    return (int)start;
}

/* With room to grow, because pinning memory is slow and patches change at every migration. */
static int32_t *provide(struct gpu *gpu, enum device_buffer buffer)
{
    if (gpu->words[buffer] > gpu->capacity[buffer]) {
        gpu->capacity[buffer] = gpu->words[buffer] + gpu->words[buffer] / 8;
        gpu->host[buffer] = gpu->backend->resize(gpu->device, buffer, gpu->capacity[buffer] * WORD);
        if (gpu->host[buffer])
            memset(gpu->host[buffer], 0, gpu->capacity[buffer] * WORD);
    }
    return gpu->host[buffer];
}

void plan_upload_system(struct gpu *gpu, const struct system *system,
                        const struct fixed_settings *settings)
{
    struct device_layout *layout = &gpu->layout;
    size_t atoms = system->atom_count, exclusions = system->excluded.first[atoms];
    size_t factors = 2 * (size_t)system->lj_type_count * system->lj_type_count;
    layout->type_count = system->lj_type_count;
    layout->charges = append(gpu, BUFFER_SYSTEM, atoms);
    layout->types = append(gpu, BUFFER_SYSTEM, atoms);
    layout->exclusion_first = append(gpu, BUFFER_SYSTEM, atoms + 1);
    layout->exclusions = append(gpu, BUFFER_SYSTEM, exclusions);
    layout->lennard_jones = append(gpu, BUFFER_SYSTEM, factors);
    int32_t *words = provide(gpu, BUFFER_SYSTEM);

    float *charges = (float *)(words + layout->charges);
    double unit = tabulate_charge_unit(settings);
    for (size_t atom = 0; atom < atoms; atom++) {
        charges[atom] = (float)(system->charge[atom] * unit);
        words[layout->types + atom] =
            system->lj_type[atom] | (system->flags[atom] & ATOM_FIXED ? TYPE_FIXED : 0);
    }
    memcpy(words + layout->exclusion_first, system->excluded.first, (atoms + 1) * WORD);
    if (exclusions)
        memcpy(words + layout->exclusions, system->excluded.atoms, exclusions * WORD);
    float *table = tabulate_lennard_jones(system);
    memcpy(words + layout->lennard_jones, table, factors * WORD);
    free(table);
    gpu->backend->upload(gpu->device, BUFFER_SYSTEM, gpu->words[BUFFER_SYSTEM] * WORD);
}

static int tiles_for(int atoms)
{
    return (atoms + TILE_ATOMS - 1) / TILE_ATOMS;
}

/* Places one queue's patches after those placed so far, in batches of about equal size. */
static void place_patches(struct gpu *gpu, const struct gpu_patch *patches, enum device_queue queue,
                          int *placed)
{
    bool remote = queue == QUEUE_REMOTE;
    int tiles = 0;
    for (int p = 0; p < gpu->patch_count; p++)
        tiles += patches[p].remote == remote ? tiles_for(patches[p].count) : 0;
    int batch_tiles = tiles / gpu->backend->batches_per_launch + 1;

    struct device_batch *batch = NULL;
    for (int p = 0; p < gpu->patch_count; p++) {
        if (patches[p].remote != remote)
            continue;
        if (!batch || batch->tile_count >= batch_tiles) {
            batch = &gpu->batches[gpu->batch_count];
            *batch = (struct device_batch){gpu->batch_count++, queue, gpu->tile_count, 0, false};
        }
        int own = tiles_for(patches[p].count);
        gpu->patches[p] =
            (struct planned_patch){patches[p].count, gpu->tile_count, own, batch->index};
        gpu->order[(*placed)++] = p;
        gpu->tile_count += own;
        batch->tile_count += own;
    }
}

static void lay_out_buffers(struct gpu *gpu)
{
    struct device_layout *layout = &gpu->layout;
    size_t tiles = gpu->tile_count, slots = tiles * TILE_ATOMS;
    size_t patches = gpu->patch_count, links = gpu->link_count;
    for (int buffer = BUFFER_PLAN; buffer < BUFFER_COUNT; buffer++)
        gpu->words[buffer] = 0;
    layout->atoms = append(gpu, BUFFER_PLAN, slots);
    layout->tile_patches = append(gpu, BUFFER_PLAN, tiles);
    layout->patches = append(gpu, BUFFER_PLAN, patches * sizeof(struct device_patch) / WORD);
    layout->links = append(gpu, BUFFER_PLAN, links * sizeof(struct device_link) / WORD);
    append(gpu, BUFFER_INPUT, 3 * slots);
    layout->shifts = append(gpu, BUFFER_INPUT, 4 * links);
    append(gpu, BUFFER_SCRATCH, 4 * slots);
    layout->tags = append(gpu, BUFFER_SCRATCH, 2 * slots);
    layout->boxes = append(gpu, BUFFER_SCRATCH, 8 * tiles);
    layout->groups_done = append(gpu, BUFFER_SCRATCH, patches);
    append(gpu, BUFFER_OUTPUT, tiles * TILE_OUTPUT);
    append(gpu, BUFFER_FLAGS, patches);
    for (int buffer = BUFFER_PLAN; buffer < BUFFER_COUNT; buffer++)
        provide(gpu, buffer);
}

static void write_patches(struct gpu *gpu, const struct gpu_patch *patches)
{
    int32_t *plan = gpu->host[BUFFER_PLAN];
    struct device_patch *table = (struct device_patch *)(plan + gpu->layout.patches);
    for (int p = 0; p < gpu->patch_count; p++) {
        struct planned_patch patch = gpu->patches[p];
        int32_t *atoms = plan + gpu->layout.atoms + (size_t)patch.first_tile * TILE_ATOMS;
        if (patch.count)
            memcpy(atoms, patches[p].atoms, patch.count * sizeof *atoms);
        for (int slot = patch.count; slot < patch.tile_count * TILE_ATOMS; slot++)
            atoms[slot] = -1;
        for (int tile = 0; tile < patch.tile_count; tile++)
            plan[gpu->layout.tile_patches + patch.first_tile + tile] = p;
        table[p] = (struct device_patch){patch.first_tile, patch.tile_count, 0, 0};
    }
}

static void add_link(struct gpu *gpu, int to, int from, int compute, int sign)
{
    int32_t *plan = gpu->host[BUFFER_PLAN];
    struct device_patch *patch = (struct device_patch *)(plan + gpu->layout.patches) + to;
    int index = patch->first_link + patch->link_count++;
    ((struct device_link *)(plan + gpu->layout.links))[index] =
        (struct device_link){gpu->patches[from].first_tile, gpu->patches[from].tile_count};
    gpu->links[index] = (struct planned_link){compute, sign};
}

static void write_links(struct gpu *gpu, int compute_count, const struct gpu_compute *computes)
{
    struct device_patch *table =
        (struct device_patch *)((int32_t *)gpu->host[BUFFER_PLAN] + gpu->layout.patches);
    for (int c = 0; c < compute_count; c++) {
        table[computes[c].a].link_count++;
        if (computes[c].b >= 0)
            table[computes[c].b].link_count++;
    }
    for (int p = 0, first = 0; p < gpu->patch_count; p++) {
        table[p].first_link = first;
        first += table[p].link_count;
        table[p].link_count = 0;
    }
    for (int c = 0; c < compute_count; c++) {
        int a = computes[c].a, b = computes[c].b;
        if (b < 0) {
            add_link(gpu, a, a, c, 0);
        } else {
            add_link(gpu, a, b, c, 1);
            add_link(gpu, b, a, c, -1);
        }
    }
}

static void *renew(void *array, size_t count, size_t size)
{
    free(array);
    return allocate(count, size);
}

void gpu_assign(struct gpu *gpu, int patch_count, const struct gpu_patch *patches,
                int compute_count, const struct gpu_compute *computes, bool omit_fixed)
{
    gpu->layout.omitted = omit_fixed ? TYPE_FIXED : 0;
    gpu->patch_count = gpu->first_awaited = patch_count;
    gpu->tile_count = gpu->link_count = gpu->batch_count = 0;
    for (int c = 0; c < compute_count; c++)
        gpu->link_count += computes[c].b < 0 ? 1 : 2;
    gpu->patches = renew(gpu->patches, patch_count, sizeof *gpu->patches);
    gpu->order = renew(gpu->order, patch_count, sizeof *gpu->order);
    gpu->awaited = renew(gpu->awaited, patch_count, sizeof *gpu->awaited);
    gpu->links = renew(gpu->links, gpu->link_count, sizeof *gpu->links);

    int placed = 0;
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        place_patches(gpu, patches, queue, &placed);
    lay_out_buffers(gpu);
    write_patches(gpu, patches);
    write_links(gpu, compute_count, computes);
    gpu->backend->upload(gpu->device, BUFFER_PLAN, gpu->words[BUFFER_PLAN] * WORD);
}
