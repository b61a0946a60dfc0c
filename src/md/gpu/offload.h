/* The state of the offload, and what its files share. */
#ifndef MD_GPU_OFFLOAD_H
#define MD_GPU_OFFLOAD_H

#include "md/gpu/device.h"
#include "md/gpu/gpu.h"

enum { WORD = 4 };

struct pair_list {
    int link_count; /* if 0, the rest is not used */
    int chunk_count, chunk_capacity;
    int64_t passes;

    /* What it was made from, and how far each patch's furthest atom has gone from there. */
    bool is_made;
    float *coordinates, (*shifts)[3];
    float *moves2;
    size_t coordinate_room;
};

struct gpu {
    const struct device_backend *backend;
    struct device *device;
    char description[256];
    double shell; /* in which a list may miss a pair */
    bool has_mesh;
    double self_energy;

    struct device_layout layout;
    void *host[BUFFER_COUNT];
    size_t words[BUFFER_COUNT], capacity[BUFFER_COUNT]; /* in use and allocated */

    int patch_count, home_count, compute_count;
    int first_tiles[LOCALITIES + 1]; /* of the homes, of the proxies, and past those */
    struct device_patch *patches;    /* these two are in the plan's pinned copy */
    struct device_link *links;
    int *compute_links, *link_rows;
    struct pair_list lists[LOCALITIES];

    /* Of the step under way. */
    unsigned wants;
    int local_chunks_started;
    bool has_searched;
    int64_t bytes_up, bytes_down;
    struct gpu_counts counts;
};

/* buffers.c. append adds an array to the end of a buffer's layout, and returns where it starts.
 * provide makes room for the layout, and returns the pinned copy. If it must grow the buffer, both
 * are cleared. */
int buffer_append(struct gpu *gpu, enum device_buffer buffer, size_t words);
int32_t *buffer_provide(struct gpu *gpu, enum device_buffer buffer);
void buffer_upload(struct gpu *gpu, enum device_queue queue, struct device_range range);
void buffer_download(struct gpu *gpu, enum device_queue queue, struct device_range range);

/* x y z of each slot of these tiles, in the input or the output. */
struct device_range buffer_tiles(enum device_buffer buffer, int first, int end);

/* Runs the warps from first to end, if there are any. */
void buffer_launch(struct gpu *gpu, enum device_queue queue, enum device_kernel kernel, int first,
                   int end);

/* plan.c */
void plan_upload_system(struct gpu *gpu, const struct system *system,
                        const struct fixed_settings *settings);

/* lists.c */
void lists_open(struct gpu *gpu, const struct system *system,
                const struct fixed_settings *settings);
void lists_close(struct gpu *gpu);
void lists_forget(struct gpu *gpu);
void lists_follow_patch(struct gpu *gpu, int patch, const float *coordinates);

/* Behind the unpacking of its patches, in the locality's queue. */
void lists_renew_if_stale(struct gpu *gpu, int locality);

/* step.c */
void step_add_sums(const float values[SUM_COUNT], unsigned wants, struct nonbonded_sums *sums);

/* mesh.c. The first is for the system's buffer, and the second for the plan. */
void mesh_tabulate(const struct fixed_settings *settings, float *corrections);
struct device_anchor mesh_anchor(const struct device_mesh *mesh, const double origin[3]);

static inline int groups_of(int size, int64_t count)
{
    return (int)((count + size - 1) / size);
}

#endif
