/* Short-range nonbonded forces on a GPU: the terms and conventions of md/nonbonded/nonbonded.h.
 *
 * A step is: gpu_set_coordinates for each home, gpu_launch_local, gpu_set_coordinates for each
 * proxy, gpu_launch_remote, and gpu_add_forces for each patch once gpu_has_finished its kind. A
 * launch waits for the device only if it must make a new pair list.
 *
 * Only the thread that opened the device may call these, except that any threads may set, or add
 * the forces of, different patches at once. A failure of the device after gpu_open ends the process
 * with a message. */
#ifndef MD_GPU_GPU_H
#define MD_GPU_GPU_H

#include "md/gpu/affinity.h"
#include "md/nonbonded/nonbonded.h"

struct gpu;

struct gpu_patch {
    int count;
    const int32_t *atoms; /* in the order of nonbonded_sort; copied */
    double origin[3];     /* as cell_fractions() gives it; only the mesh needs it */
};

/* a and b index the patches. As with nonbonded_compute_create, but b is -1 for the pairs within a.
 */
struct gpu_compute {
    int a, b;
};

/* Opens the device that settings->gpu asks for, the one nearest to this process. Ranks that are
 * equally near to several spread over them.
 * Returns NULL and an empty error for `off`, and for `auto` without a GPU. Returns NULL and a
 * message if a device was asked for and cannot be had. */
struct gpu *gpu_open(const struct system *system, const struct fixed_settings *settings,
                     const struct gpu_affinity *affinity, char *error, size_t error_size);
void gpu_close(struct gpu *gpu);

/* Such as "NVIDIA H100 80GB HBM3 (CUDA device 0)". */
const char *gpu_description(const struct gpu *gpu);

/* After each migration, between steps: all patches and computes of this rank. The first home_count
 * patches are homes, and other ranks wait for the forces on the rest. `omit_fixed` is as for
 * nonbonded_patch_set_atoms. */
void gpu_assign(struct gpu *gpu, int patch_count, int home_count, const struct gpu_patch *patches,
                int compute_count, const struct gpu_compute *computes, bool omit_fixed);

/* Copies the coordinates into pinned memory. */
void gpu_set_coordinates(struct gpu *gpu, int patch, const float *coordinates);

/* Starts the step, and the computes that have no proxy. offsets has x y z for each compute, as in
 * nonbonded_compute_run. */
void gpu_launch_local(struct gpu *gpu, const double *offsets, unsigned wants);

/* Starts the other computes, also if there are none. They overtake the local ones. */
void gpu_launch_remote(struct gpu *gpu);

enum gpu_result { GPU_HOMES, GPU_PROXIES, GPU_MESH };

/* Whether those forces are on the host. */
bool gpu_has_finished(struct gpu *gpu, enum gpu_result result);

/* Adds a patch's forces to forces, and to sums its share of what the launch wanted. sums may be
 * NULL if that was forces alone. */
void gpu_add_forces(const struct gpu *gpu, int patch, float *forces, struct nonbonded_sums *sums);

/* The pairs that a step evaluates for one compute, by the latest lists. */
int64_t gpu_compute_pairs(const struct gpu *gpu, int compute);

/* Since gpu_open. A step searches if it makes either list anew. */
struct gpu_counts {
    int64_t steps, searches;
    int64_t pairs;                /* evaluated, with those of idle lanes */
    int64_t bytes_up, bytes_down; /* in the steps that do not search */
};

struct gpu_counts gpu_counts(const struct gpu *gpu);

#endif
