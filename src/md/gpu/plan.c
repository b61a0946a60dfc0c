/* Lays the system, the patches and the computes out in the device's buffers. */
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/gpu/offload.h"
#include "md/nonbonded/tabulate.h"

static void upload_whole(struct gpu *gpu, enum device_buffer buffer)
{
    buffer_upload(gpu, QUEUE_LOCAL, (struct device_range){buffer, 0, gpu->words[buffer]});
}

void plan_upload_system(struct gpu *gpu, const struct system *system,
                        const struct fixed_settings *settings)
{
    struct device_layout *layout = &gpu->layout;
    size_t atoms = system->atom_count, exclusions = system->excluded.first[atoms];
    size_t factors = 2 * (size_t)system->lj_type_count * system->lj_type_count;
    const int *grid = settings->pme_grid;
    layout->type_count = system->lj_type_count;
    layout->charges = buffer_append(gpu, BUFFER_SYSTEM, atoms);
    layout->types = buffer_append(gpu, BUFFER_SYSTEM, atoms);
    layout->exclusion_first = buffer_append(gpu, BUFFER_SYSTEM, atoms + 1);
    layout->exclusions = buffer_append(gpu, BUFFER_SYSTEM, exclusions);
    layout->lennard_jones = buffer_append(gpu, BUFFER_SYSTEM, factors);
    layout->corrections = buffer_append(gpu, BUFFER_SYSTEM, (size_t)grid[0] + grid[1] + grid[2]);
    int32_t *words = buffer_provide(gpu, BUFFER_SYSTEM);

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
    if (settings->pme)
        mesh_tabulate(settings, (float *)(words + layout->corrections));
    upload_whole(gpu, BUFFER_SYSTEM);
}

static int tiles_for(int atoms)
{
    return atoms ? groups_of(TILE_ATOMS, atoms + SUM_SLOTS) : 0;
}

static void lay_out_buffers(struct gpu *gpu)
{
    static const enum device_buffer buffers[] = {BUFFER_PLAN,  BUFFER_INPUT,        BUFFER_SLOTS,
                                                 BUFFER_TALLY, BUFFER_ACCUMULATORS, BUFFER_OUTPUT};
    struct device_layout *layout = &gpu->layout;
    size_t tiles = gpu->first_tiles[LOCALITIES] + 1, slots = tiles * TILE_ATOMS;
    size_t patches = gpu->patch_count, links = gpu->compute_count;
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        gpu->words[buffers[i]] = 0;
    layout->slot_count = (int)slots;
    layout->atoms = buffer_append(gpu, BUFFER_PLAN, slots);
    layout->tile_patches = buffer_append(gpu, BUFFER_PLAN, tiles);
    layout->patches = buffer_append(gpu, BUFFER_PLAN, patches * sizeof(struct device_patch) / WORD);
    layout->anchors =
        buffer_append(gpu, BUFFER_PLAN, patches * sizeof(struct device_anchor) / WORD);
    layout->links =
        buffer_append(gpu, BUFFER_PLAN, (links + WARP_LANES) * sizeof(struct device_link) / WORD);
    buffer_append(gpu, BUFFER_INPUT, 3 * slots);
    buffer_append(gpu, BUFFER_SLOTS, 4 * slots);
    layout->tags = buffer_append(gpu, BUFFER_SLOTS, 2 * slots);
    layout->boxes = buffer_append(gpu, BUFFER_SLOTS, 8 * tiles);
    buffer_append(gpu, BUFFER_TALLY, TALLY_LINKS + links);
    buffer_append(gpu, BUFFER_ACCUMULATORS, 6 * slots);
    layout->excess = buffer_append(gpu, BUFFER_ACCUMULATORS, 3 * slots);
    buffer_append(gpu, BUFFER_OUTPUT, 3 * slots);
    layout->mesh_forces = buffer_append(gpu, BUFFER_OUTPUT, gpu->has_mesh ? 3 * slots : 0);
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        buffer_provide(gpu, buffers[i]);
    int32_t *plan = gpu->host[BUFFER_PLAN];
    gpu->patches = (struct device_patch *)(plan + layout->patches);
    gpu->links = (struct device_link *)(plan + layout->links);
}

static void write_patches(struct gpu *gpu, const struct gpu_patch *patches)
{
    int32_t *plan = gpu->host[BUFFER_PLAN];
    struct device_anchor *anchors = (struct device_anchor *)(plan + gpu->layout.anchors);
    for (int p = 0, tile = 0; p < gpu->patch_count; p++) {
        int count = patches[p].count, tiles = tiles_for(count);
        int32_t *atoms = plan + gpu->layout.atoms + (size_t)tile * TILE_ATOMS;
        gpu->patches[p] =
            (struct device_patch){.first_slot = tile * TILE_ATOMS, .atom_count = count};
        anchors[p] = mesh_anchor(&gpu->layout.mesh, patches[p].origin);
        if (count)
            memcpy(atoms, patches[p].atoms, count * sizeof *atoms);
        for (int slot = count; slot < tiles * TILE_ATOMS; slot++)
            atoms[slot] = -1;
        while (tiles--)
            plan[gpu->layout.tile_patches + tile++] = p;
    }
}

static int locality_of(const struct gpu *gpu, struct gpu_compute compute)
{
    return compute.a < gpu->home_count && compute.b < gpu->home_count ? LOCAL_WORK : REMOTE_WORK;
}

/* The local links come first. Their shifts are set by each step. */
static void write_links(struct gpu *gpu, const struct gpu_compute *computes)
{
    for (int c = 0; c < gpu->compute_count; c++)
        gpu->patches[computes[c].a].link_count[locality_of(gpu, computes[c])]++;
    for (int locality = 0, first = 0; locality < LOCALITIES; locality++) {
        gpu->lists[locality].link_count = 0;
        for (struct device_patch *patch = gpu->patches; patch < gpu->patches + gpu->patch_count;
             patch++) {
            patch->first_link[locality] = first;
            first += patch->link_count[locality];
            gpu->lists[locality].link_count += patch->link_count[locality];
            patch->link_count[locality] = 0;
        }
    }
    for (int c = 0; c < gpu->compute_count; c++) {
        struct device_patch *own = &gpu->patches[computes[c].a];
        const struct device_patch *other = computes[c].b < 0 ? own : &gpu->patches[computes[c].b];
        int locality = locality_of(gpu, computes[c]);
        gpu->compute_links[c] = own->first_link[locality] + own->link_count[locality]++;
        gpu->links[gpu->compute_links[c]] = (struct device_link){
            .first_slot = other->first_slot,
            .atom_count = other->atom_count,
            .is_self = computes[c].b < 0,
        };
    }
}

void gpu_assign(struct gpu *gpu, int patch_count, int home_count, const struct gpu_patch *patches,
                int compute_count, const struct gpu_compute *computes, bool omit_fixed)
{
    /* An earlier plan that no step has followed may still be on its way. */
    gpu->backend->drain(gpu->device, QUEUE_LOCAL);
    gpu->layout.omitted = omit_fixed ? TYPE_FIXED : 0;
    gpu->patch_count = patch_count;
    gpu->home_count = home_count;
    gpu->compute_count = compute_count;
    gpu->first_tiles[REMOTE_WORK] = gpu->first_tiles[LOCALITIES] = 0;
    for (int p = 0; p < patch_count; p++) {
        gpu->first_tiles[REMOTE_WORK] += p < home_count ? tiles_for(patches[p].count) : 0;
        gpu->first_tiles[LOCALITIES] += tiles_for(patches[p].count);
    }
    free(gpu->compute_links);
    gpu->compute_links = allocate(compute_count, sizeof *gpu->compute_links);

    lay_out_buffers(gpu);
    write_patches(gpu, patches);
    write_links(gpu, computes);
    lists_forget(gpu);
    /* The links go with the first step, which gives them their shifts. */
    buffer_upload(gpu, QUEUE_LOCAL, (struct device_range){BUFFER_PLAN, 0, gpu->layout.links});
}
