/* A compute's life: decides when its pair list is renewed, and hands it to the kernel. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/nonbonded/internal.h"

static void free_scratch(struct nonbonded_workspace *workspace)
{
    free(workspace->forces[0]);
    free(workspace->forces[1]);
    free(workspace->candidates);
    free(workspace->special_lanes);
    free(workspace->near_lanes);
    free(workspace->touched);
    free(workspace->special_index);
}

static void reserve_scratch(struct nonbonded_workspace *workspace, size_t slots, int lanes)
{
    if (slots <= workspace->capacity)
        return;
    free_scratch(workspace);
    workspace->capacity = slots;
    size_t clusters = slots / lanes + 2 * (size_t)MAX_LANES;
    for (int side = 0; side < 2; side++)
        workspace->forces[side] = allocate(3 * slots, sizeof(float));
    workspace->candidates = allocate(clusters, sizeof *workspace->candidates);
    workspace->special_lanes = allocate(clusters, sizeof *workspace->special_lanes);
    workspace->near_lanes = allocate(clusters, sizeof *workspace->near_lanes);
    workspace->touched = allocate(clusters, sizeof *workspace->touched);
    workspace->special_index = allocate(clusters, sizeof *workspace->special_index);
}

struct nonbonded_workspace *nonbonded_workspace_create(const struct nonbonded *nonbonded)
{
    struct nonbonded_workspace *workspace = allocate(1, sizeof *workspace);
    reserve_scratch(workspace, MAX_LANES, nonbonded->kernel->lanes);
    return workspace;
}

void nonbonded_workspace_destroy(struct nonbonded_workspace *workspace)
{
    if (!workspace)
        return;
    free_scratch(workspace);
    free(workspace);
}

struct nonbonded_compute *nonbonded_compute_create(struct nonbonded_patch *a,
                                                   struct nonbonded_patch *b)
{
    struct nonbonded_compute *compute = allocate(1, sizeof *compute);
    compute->a = a;
    compute->b = b ? b : a;
    compute->self = !b;
    return compute;
}

void nonbonded_compute_destroy(struct nonbonded_compute *compute)
{
    if (!compute)
        return;
    free(compute->specials);
    free(compute->entries);
    free(compute->rows);
    free(compute->near_specials);
    free(compute->touched);
    free(compute);
}

/* An exact list serves until two atoms may have crossed the buffer between them. Any other serves
 * twice as long, until one alone may have. It misses a pair only if both atoms are among the
 * fastest of their patches, head for each other, and are far from all else in the row; the pair is
 * then within a buffer's width of the cutoff, where its force is known to be negligible. */
static bool list_is_stale(const struct nonbonded_compute *compute, const double shift[3])
{
    double change2 = 0;
    for (int axis = 0; axis < 3; axis++)
        change2 += (shift[axis] - compute->shift[axis]) * (shift[axis] - compute->shift[axis]);
    const struct nonbonded *nonbonded = compute->a->nonbonded;
    double of_a = compute->a->travel - compute->travels[0];
    double of_b = compute->b->travel - compute->travels[1];
    double closing = nonbonded->exact_lists ? of_a + of_b : fmax(of_a, of_b);
    return closing + sqrt(change2) > nonbonded->buffer;
}

static void keep_list_fresh(struct nonbonded_compute *compute, const double shift[3],
                            struct nonbonded_workspace *workspace)
{
    const struct nonbonded_patch *a = compute->a, *b = compute->b;
    if (compute->generations[0] != a->generation || compute->generations[1] != b->generation) {
        compute->generations[0] = a->generation;
        compute->generations[1] = b->generation;
        specials_find(compute, workspace);
    } else if (!list_is_stale(compute, shift)) {
        return;
    }
    compute->travels[0] = a->travel;
    compute->travels[1] = b->travel;
    memcpy(compute->shift, shift, sizeof compute->shift);
    float rounded[3] = {(float)shift[0], (float)shift[1], (float)shift[2]};
    a->nonbonded->kernel->search(compute, rounded, workspace);
}

void nonbonded_compute_run(struct nonbonded_compute *compute, const double offset[3],
                           unsigned wants, struct nonbonded_workspace *workspace,
                           struct nonbonded_sums *sums)
{
    const struct nonbonded_patch *a = compute->a, *b = compute->b;
    const struct kernel *kernel = a->nonbonded->kernel;
    if (a->count == 0 || b->count == 0)
        return;
    double shift[3] = {0, 0, 0};
    for (int axis = 0; axis < 3 && !compute->self; axis++)
        shift[axis] = -offset[axis];
    reserve_scratch(workspace, a->capacity > b->capacity ? a->capacity : b->capacity,
                    kernel->lanes);
    if (kernel->search)
        keep_list_fresh(compute, shift, workspace);
    kernel->run(compute, shift, wants, workspace, sums);
}
