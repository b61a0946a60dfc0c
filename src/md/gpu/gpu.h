/* Short-range nonbonded forces on a GPU: the terms and conventions of md/nonbonded/nonbonded.h.
 *
 * A step is: gpu_set_coordinates for every patch, gpu_launch_remote, gpu_launch_local, then
 * gpu_poll until it has named every patch. None of these waits for the device. One thread at a time
 * may call them, except that threads may set, or add the forces of, different patches at once.
 * A failure of the device after gpu_open ends the process with a message. */
#ifndef MD_GPU_GPU_H
#define MD_GPU_GPU_H

#include "md/gpu/affinity.h"
#include "md/nonbonded/nonbonded.h"

struct gpu;

struct gpu_patch {
    int count;
    const int32_t *atoms; /* in the order of nonbonded_sort; copied */
    bool remote;          /* another rank waits for its forces */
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

/* After each migration, between steps: all patches and computes of this rank. `omit_fixed` is as
 * for nonbonded_patch_set_atoms. */
void gpu_assign(struct gpu *gpu, int patch_count, const struct gpu_patch *patches,
                int compute_count, const struct gpu_compute *computes, bool omit_fixed);

/* Copies the coordinates into pinned memory. */
void gpu_set_coordinates(struct gpu *gpu, int patch, const float *coordinates);

/* Starts the step and the forces on the remote patches, also if there are none. offsets has x y z
 * for each compute, as in nonbonded_compute_run. */
void gpu_launch_remote(struct gpu *gpu, const double *offsets, unsigned wants);

/* Starts the forces on the other patches, which run behind the remote ones. */
void gpu_launch_local(struct gpu *gpu);

/* A patch whose forces are complete, or -1 if none is yet. Each step names each patch once. */
int gpu_poll(struct gpu *gpu);

/* For a patch that gpu_poll has named: adds its forces to forces, and to sums its share of what
 * the launch wanted. sums may be NULL if that was forces alone. */
void gpu_add_forces(const struct gpu *gpu, int patch, float *forces, struct nonbonded_sums *sums);

#endif
