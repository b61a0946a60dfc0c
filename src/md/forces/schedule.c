#include "md/forces/schedule.h"

#include "md/base/memory.h"
#include "md/gpu/gpu.h"

#include <stdlib.h>

static void assign_bonded_terms(struct engine *engine)
{
    const struct plan *plan = &engine->plan;
    struct bonded_patch *patches = allocate(plan->patch_count, sizeof *patches);
    for (int i = 0; i < plan->patch_count; i++) {
        const struct local_patch *patch = &plan->patches[i];
        patches[i] = (struct bonded_patch){
            .home = i < plan->home_count, .slots = patch->count, .atoms = patch->atoms};
        grid_place(&engine->layout.grid, patch->id, patches[i].place);
    }
    engine->terms = bonded_assign(engine->bonded, engine->layout.grid.size, plan->patch_count,
                                  patches, false, engine_omits_fixed(engine));
    free(patches);
}

static bool has_pairs(const struct plan *plan, const struct compute *compute)
{
    return plan->patches[compute->patches[0]].count > 0 &&
           (compute->patches[1] < 0 || plan->patches[compute->patches[1]].count > 0);
}

static void assign_to_gpu(struct engine *engine)
{
    const struct plan *plan = &engine->plan;
    struct gpu_patch *patches = allocate(plan->patch_count, sizeof *patches);
    struct gpu_compute *computes = allocate(plan->compute_count, sizeof *computes);
    for (int i = 0; i < plan->patch_count; i++) {
        const struct local_patch *patch = &plan->patches[i];
        struct vector centre = grid_centre(&engine->layout.grid, patch->id);
        patches[i] = (struct gpu_patch){patch->count, patch->atoms, {centre.x, centre.y, centre.z}};
    }
    for (int i = 0; i < plan->compute_count; i++)
        computes[i] =
            (struct gpu_compute){plan->computes[i].patches[0], plan->computes[i].patches[1]};
    gpu_assign(engine->gpu, plan->patch_count, plan->home_count, patches, plan->compute_count,
               computes, engine_omits_fixed(engine));
    free(computes);
    free(patches);
}

static void list_tasks(struct engine *engine, struct schedule *schedule)
{
    const struct plan *plan = &engine->plan;
    struct task *tasks = allocate(plan->patch_count + plan->compute_count, sizeof *tasks);
    int count = 0;
    for (int block = 0; block < plan->patch_count; block++) {
        struct task task = {.kind = TASK_BONDED, .index = block};
        task.patch_count = bonded_block_patches(engine->bonded, block, &task.patches);
        if (task.patch_count)
            tasks[count++] = task;
    }
    for (int i = 0; !engine->gpu && i < plan->compute_count; i++) {
        const int *patches = plan->computes[i].patches;
        if (has_pairs(plan, &plan->computes[i]))
            tasks[count++] = (struct task){.kind = TASK_NONBONDED,
                                           .index = i,
                                           .patch_count = patches[1] < 0 ? 1 : 2,
                                           .patches = patches,
                                           .pooled = plan->computes[i].peer >= 0};
    }
    schedule->tasks = tasks;
    schedule->task_count = count;
}

static void link_tasks(const struct plan *plan, struct schedule *schedule)
{
    struct patch_tasks *patch_tasks = schedule->patch_tasks =
        allocate(plan->patch_count, sizeof *patch_tasks);
    for (int t = 0; t < schedule->task_count; t++) {
        struct task *task = &schedule->tasks[t];
        for (int i = 0; i < task->patch_count; i++) {
            patch_tasks[task->patches[i]].task_counts[task->kind]++;
            task->proxy_count += task->patches[i] >= plan->home_count;
            task->missing = task->proxy_count;
        }
    }
    int total = 0;
    for (int i = plan->home_count; i < plan->patch_count; i++) {
        patch_tasks[i].first_dependent = total;
        total +=
            patch_tasks[i].task_counts[TASK_BONDED] + patch_tasks[i].task_counts[TASK_NONBONDED];
    }
    schedule->dependents = allocate(total, sizeof *schedule->dependents);
    for (int t = 0; t < schedule->task_count; t++) {
        const struct task *task = &schedule->tasks[t];
        for (int i = 0; i < task->patch_count; i++) {
            struct patch_tasks *proxy = &patch_tasks[task->patches[i]];
            if (task->patches[i] >= plan->home_count && !task->pooled)
                schedule->dependents[proxy->first_dependent + proxy->dependent_count++] = t;
        }
    }
}

static bool feeds_other_ranks(const struct plan *plan, const struct task *task)
{
    for (int i = 0; i < task->patch_count; i++)
        if (plan->patches[task->patches[i]].channel)
            return true;
    return false;
}

static void make_queues(const struct plan *plan, struct schedule *schedule)
{
    for (int kind = 0; kind < TASK_KINDS; kind++) {
        schedule->urgent[kind].items = allocate(schedule->task_count, sizeof(int));
        schedule->local[kind].items = allocate(schedule->task_count, sizeof(int));
    }
    for (int feeding = 1; feeding >= 0; feeding--) {
        for (int t = 0; t < schedule->task_count; t++) {
            const struct task *task = &schedule->tasks[t];
            struct queue *queue = &schedule->local[task->kind];
            if (!task->pooled && task->proxy_count == 0 && feeds_other_ranks(plan, task) == feeding)
                queue->items[queue->tail++] = t;
        }
    }
    schedule->finished_proxies.items = allocate(plan->patch_count, sizeof(int));
    schedule->finished_homes.items = allocate(plan->patch_count, sizeof(int));
    schedule->awaited = allocate(plan->patch_count, sizeof *schedule->awaited);
    schedule->outbox = allocate(plan->patch_count, sizeof(struct channel *));
    for (int i = 0; i < plan->patch_count; i++)
        *(i < plan->home_count ? &schedule->shared_home_count : &schedule->proxy_count) +=
            plan->patches[i].channel != NULL;
}

/* A pool goes from the computes on this rank's homes, through those on one home of each rank, to
 * those on the peer's. Within each kind, the ones that this rank owns come first. */
enum { POOL_SECTIONS = 6 };

static int pool_section(const struct task *task, const struct compute *compute)
{
    int kind = task->proxy_count == 0 ? 0 : task->proxy_count < task->patch_count ? 1 : 2;
    return 2 * kind + !compute->owned;
}

/* Within a section, the lower rank of the two has its tasks in the order of their numbers. */
static void fill_pool(const struct plan *plan, const struct schedule *schedule, bool lower,
                      struct pool *pool)
{
    for (int section = 0; section < POOL_SECTIONS; section++) {
        for (int i = 0; i < schedule->task_count; i++) {
            int t = lower ? i : schedule->task_count - 1 - i;
            const struct task *task = &schedule->tasks[t];
            if (!task->pooled)
                continue;
            const struct compute *compute = &plan->computes[task->index];
            if (compute->peer != pool->peer || pool_section(task, compute) != section)
                continue;
            pool->tasks.items[pool->tasks.tail++] = t;
            pool->local_count += task->proxy_count == 0;
        }
    }
}

static void make_pools(const struct engine *engine, struct schedule *schedule)
{
    const int *peers;
    int peer_count = claims_peers(engine->claims, &peers);
    int *sizes = allocate(peer_count, sizeof *sizes);
    for (int t = 0; t < schedule->task_count; t++)
        if (schedule->tasks[t].pooled)
            sizes[engine->plan.computes[schedule->tasks[t].index].peer]++;
    schedule->pools = allocate(peer_count, sizeof *schedule->pools);
    for (int peer = 0; peer < peer_count; peer++) {
        if (sizes[peer] == 0)
            continue;
        struct pool *pool = &schedule->pools[schedule->pool_count++];
        *pool = (struct pool){.peer = peer, .tasks = {.items = allocate(sizes[peer], sizeof(int))}};
        fill_pool(&engine->plan, schedule, engine->rank < peers[peer], pool);
    }
    free(sizes);
}

void schedule_rebuild(struct engine *engine)
{
    const struct plan *plan = &engine->plan;
    schedule_destroy(engine->schedule);
    struct schedule *schedule = engine->schedule = allocate(1, sizeof *schedule);
    if (engine->gpu) {
        assign_to_gpu(engine);
    } else {
#pragma omp parallel for schedule(dynamic) if (engine->threads > 1)
        for (int i = 0; i < plan->patch_count; i++) {
            const struct local_patch *patch = &plan->patches[i];
            nonbonded_patch_set_atoms(patch->nonbonded, patch->count, patch->atoms,
                                      engine_omits_fixed(engine));
        }
    }
    assign_bonded_terms(engine);
    list_tasks(engine, schedule);
    link_tasks(plan, schedule);
    make_queues(plan, schedule);
    make_pools(engine, schedule);
}

void schedule_destroy(struct schedule *schedule)
{
    if (!schedule)
        return;
    for (int kind = 0; kind < TASK_KINDS; kind++) {
        free(schedule->urgent[kind].items);
        free(schedule->local[kind].items);
    }
    for (int i = 0; i < schedule->pool_count; i++)
        free(schedule->pools[i].tasks.items);
    free(schedule->pools);
    free(schedule->finished_proxies.items);
    free(schedule->finished_homes.items);
    free(schedule->awaited);
    free(schedule->outbox);
    free(schedule->patch_tasks);
    free(schedule->dependents);
    free(schedule->tasks);
    free(schedule);
}
