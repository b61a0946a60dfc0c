/* PME's mesh on the GPU, for a rank that has all the atoms. It computes what md/pme/pme.h does. */
#ifndef MD_GPU_MESH_H
#define MD_GPU_MESH_H

#include "md/base/vector.h"
#include "md/gpu/gpu.h"

/* Before the first gpu_assign. Returns false if the mesh must stay on the CPU: with a message,
 * unless that is always so for the back end. */
bool gpu_open_mesh(struct gpu *gpu, const struct system *system,
                   const struct fixed_settings *settings, char *error, size_t error_size);

/* Between gpu_launch_local and gpu_launch_remote, for the same coordinates and sums. The
 * arguments describe the cell. */
void gpu_launch_mesh(struct gpu *gpu, const struct vector reciprocal[3], double volume);

/* Once GPU_MESH has finished: x y z for each slot of a patch, and what the launch wanted. The
 * energy has the self term. */
const float *gpu_mesh_forces(const struct gpu *gpu, int patch);
void gpu_add_mesh_sums(const struct gpu *gpu, struct nonbonded_sums *sums);

#endif
