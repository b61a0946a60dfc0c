#include "md/gpu/mesh.h"

#include <limits.h>
#include <stdio.h>

#include "md/base/splines.h"
#include "md/gpu/offload.h"
#include "md/nonbonded/tabulate.h"

/* Each point takes two words in fixed point, one as a float, and up to two among the waves. */
enum { MOST_POINTS = INT_MAX / 6 };

static int64_t count_points(const int size[3])
{
    return (int64_t)size[0] * size[1] * size[2];
}

static int64_t count_waves(const int size[3])
{
    return (int64_t)size[0] * size[1] * (size[2] / 2 + 1);
}

void mesh_tabulate(const struct fixed_settings *settings, float *corrections)
{
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < settings->pme_grid[axis]; k++)
            *corrections++ =
                (float)splines_correction(settings->pme_order, settings->pme_grid[axis], k);
}

struct device_anchor mesh_anchor(const struct device_mesh *mesh, const double origin[3])
{
    struct device_anchor anchor;
    for (int axis = 0; axis < 3; axis++) {
        double along = origin[axis] * mesh->size[axis];
        anchor.point[axis] = (int)floor(along);
        anchor.rest[axis] = (float)(along - floor(along));
    }
    return anchor;
}

bool gpu_open_mesh(struct gpu *gpu, const struct system *system,
                   const struct fixed_settings *settings, char *error, size_t error_size)
{
    const int *size = settings->pme_grid;
    *error = '\0';
    if (!gpu->backend->plan_transforms)
        return false;
    if (count_points(size) > MOST_POINTS) {
        snprintf(error, error_size, "the grid has more than %d points", MOST_POINTS);
        return false;
    }
    if (!gpu->backend->plan_transforms(gpu->device, size, error, error_size))
        return false;

    struct device_layout *layout = &gpu->layout;
    layout->mesh = (struct device_mesh){
        .size = {size[0], size[1], size[2]},
        .order = settings->pme_order,
        .decay = (float)pow(M_PI / settings->ewald_beta, 2),
    };
    buffer_append(gpu, BUFFER_MESH, 2 * count_points(size));
    layout->grid = buffer_append(gpu, BUFFER_MESH, count_points(size));
    layout->waves = buffer_append(gpu, BUFFER_MESH, 2 * count_waves(size));
    buffer_provide(gpu, BUFFER_MESH);

    double squares = 0, unit = tabulate_charge_unit(settings);
    for (int atom = 0; atom < system->atom_count; atom++)
        squares += system->charge[atom] * system->charge[atom];
    gpu->self_energy = -unit * unit * settings->ewald_beta / sqrt(M_PI) * squares;
    return gpu->has_mesh = true;
}

static void run_for(struct gpu *gpu, enum device_kernel kernel, int64_t items, int per_warp)
{
    buffer_launch(gpu, QUEUE_MESH, kernel, 0, groups_of(per_warp, items));
}

void gpu_launch_mesh(struct gpu *gpu, const struct vector reciprocal[3], double volume)
{
    const struct device_backend *backend = gpu->backend;
    struct device_layout *layout = &gpu->layout;
    for (int edge = 0; edge < 3; edge++)
        for (int axis = 0; axis < 3; axis++)
            layout->mesh.reciprocal[edge][axis] = (float)vector_at(reciprocal[edge], axis);
    layout->mesh.scale = (float)(1 / (2 * M_PI * volume));
    layout->with_sums = gpu->wants != NONBONDED_FORCES;

    int tiles = gpu->first_tiles[LOCALITIES];
    backend->await(gpu->device, QUEUE_MESH, EVENT_UNPACKED);
    run_for(gpu, KERNEL_spread, (int64_t)tiles * TILE_ATOMS, WARP_LANES / SPREAD_LANES);
    run_for(gpu, KERNEL_make_real, count_points(layout->mesh.size), WARP_LANES * LANE_WAVES);
    backend->transform(gpu->device, layout, true);
    run_for(gpu, KERNEL_convolve, count_waves(layout->mesh.size), WARP_LANES * LANE_WAVES);
    backend->transform(gpu->device, layout, false);
    run_for(gpu, KERNEL_gather, tiles, 1);

    struct device_range forces = buffer_tiles(BUFFER_OUTPUT, 0, tiles);
    forces.first += layout->mesh_forces;
    buffer_download(gpu, QUEUE_MESH, forces);
    if (layout->with_sums) {
        buffer_launch(gpu, QUEUE_MESH, KERNEL_finish, tiles, tiles + 1);
        buffer_download(gpu, QUEUE_MESH, buffer_tiles(BUFFER_OUTPUT, tiles, tiles + 1));
    }
    backend->record(gpu->device, QUEUE_MESH, QUEUE_MESH);
}

const float *gpu_mesh_forces(const struct gpu *gpu, int patch)
{
    return (float *)gpu->host[BUFFER_OUTPUT] + gpu->layout.mesh_forces +
           (size_t)3 * gpu->patches[patch].first_slot;
}

void gpu_add_mesh_sums(const struct gpu *gpu, struct nonbonded_sums *sums)
{
    int tiles = gpu->first_tiles[LOCALITIES];
    const float *output = gpu->host[BUFFER_OUTPUT];
    step_add_sums(output + buffer_tiles(BUFFER_OUTPUT, tiles, tiles).first, gpu->wants, sums);
    if (gpu->wants & NONBONDED_ENERGY)
        sums->electrostatic += gpu->self_energy;
}
