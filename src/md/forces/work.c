#include "md/forces/work.h"

#include "md/base/memory.h"
#include "md/forces/schedule.h"
#include "md/gpu/mesh.h"
#include "md/pme/pme.h"

#include <string.h>

static unsigned nonbonded_wants(const struct evaluation *evaluation)
{
    return (evaluation->energies ? NONBONDED_ENERGY : 0) |
           (evaluation->virial ? NONBONDED_VIRIAL : 0);
}

static enum phase short_range_phase(const struct engine *engine)
{
    return engine->gpu ? PHASE_GPU_LAUNCH : PHASE_NONBONDED;
}

/* A job for one local patch or task. Threads run it on different ones at once. */
typedef void batch_job(struct engine *engine, const struct evaluation *evaluation, int index,
                       struct worker *worker);

struct batch {
    batch_job *job;
    const struct evaluation *evaluation;
    const int *indices;
};

static void run_item(struct engine *engine, int item, struct worker *worker, const void *context)
{
    const struct batch *batch = context;
    batch->job(engine, batch->evaluation, batch->indices[item], worker);
}

static void for_each(struct engine *engine, const struct evaluation *evaluation, batch_job *job,
                     int count, const int indices[])
{
    engine_for_each(engine, count, run_item, &(struct batch){job, evaluation, indices});
}

static void open_patch(struct engine *engine, const struct evaluation *evaluation, int index)
{
    struct local_patch *patch = &engine->plan.patches[index];
    memset(patch->forces, 0, sizeof(float[3]) * patch->count * engine_layers(engine));
    if (evaluation->nonbonded && engine->gpu)
        gpu_set_coordinates(engine->gpu, index, patch->positions);
    else if (evaluation->nonbonded)
        nonbonded_patch_set_coordinates(patch->nonbonded, patch->positions);
}

static void open_home(struct engine *engine, int index, struct worker *worker, const void *context)
{
    (void)worker;
    open_patch(engine, context, index);
}

void work_open_homes(struct engine *engine, const struct evaluation *evaluation)
{
    timer_begin(short_range_phase(engine));
    engine_for_each(engine, engine->plan.home_count, open_home, evaluation);
    timer_end();
}

void work_open_proxy(struct engine *engine, const struct evaluation *evaluation, int patch)
{
    timer_begin(short_range_phase(engine));
    open_patch(engine, evaluation, patch);
    timer_end();
}

static void run_bonded(struct engine *engine, const struct evaluation *evaluation, int index,
                       struct worker *worker)
{
    const struct task *task = &engine->schedule->tasks[index];
    for (int i = 0; worker != engine->workers && i < task->patch_count; i++) {
        int patch = task->patches[i];
        worker->touched[patch] = true;
        if (!worker->bonded_arrays[patch].forces)
            worker->bonded_arrays[patch].forces = allocate(
                engine->layout.capacities[engine->plan.patches[patch].id], sizeof(float[3]));
    }
    bool with_sums = evaluation->energies || evaluation->virial;
    bonded_compute(engine->bonded, task->index, worker->bonded_arrays,
                   with_sums ? &worker->bonded_sums : NULL);
}

static void run_nonbonded(struct engine *engine, const struct evaluation *evaluation, int index,
                          struct worker *worker)
{
    const struct task *task = &engine->schedule->tasks[index];
    struct compute *compute = &engine->plan.computes[task->index];
    nonbonded_compute_run(compute->nonbonded, engine->plan.offsets[task->index],
                          nonbonded_wants(evaluation), worker->workspace, &worker->nonbonded_sums);
    if (engine->ranks == 1)
        return;
    double now = timer_now();
    compute->seconds += now - worker->idle_since;
    worker->idle_since = now;
}

void work_run_tasks(struct engine *engine, const struct evaluation *evaluation, enum task_kind kind,
                    int count, const int tasks[])
{
    double start = timer_begin(kind == TASK_BONDED ? PHASE_BONDED : PHASE_NONBONDED);
    for (int thread = 0; thread < engine->threads; thread++)
        engine->workers[thread].idle_since = start;
    for_each(engine, evaluation, kind == TASK_BONDED ? run_bonded : run_nonbonded, count, tasks);
    timer_end();
}

void work_launch_local(struct engine *engine, const struct evaluation *evaluation)
{
    timer_begin(PHASE_GPU_LAUNCH);
    gpu_launch_local(engine->gpu, (const double *)engine->plan.offsets,
                     nonbonded_wants(evaluation));
    if (engine->mesh_on_gpu && evaluation->weights.has_mesh)
        gpu_launch_mesh(engine->gpu, engine->cell.reciprocal, cell_volume(&engine->cell));
    timer_end();
}

void work_launch_remote(struct engine *engine)
{
    timer_begin(PHASE_GPU_LAUNCH);
    gpu_launch_remote(engine->gpu);
    timer_end();
}

void work_spread_charges(struct engine *engine, const struct evaluation *evaluation)
{
    const struct atom_state *atoms = &engine->atoms;
    int outside = pme_begin(engine->pme, &engine->cell, atoms->count, atoms->positions,
                            engine->atom_data.charges, evaluation->energies || evaluation->virial);
    if (outside != PME_BEGUN)
        fault_note(&engine->fault, (struct fault){.kind = FAULT_ESCAPE,
                                                  .step = engine->step,
                                                  .atom = atoms->numbers[outside]});
}

static void gather_home(struct engine *engine, struct local_patch *home, struct worker *worker,
                        const void *context)
{
    (void)worker, (void)context;
    memset(engine->atom_data.forces + home->first, 0, home->count * sizeof(struct vector));
    pme_gather(engine->pme, home->first, home->count, 1, engine->atom_data.forces);
}

void work_gather_mesh(struct engine *engine)
{
    timer_begin(PHASE_PME_GATHER);
    engine_for_each_home(engine, gather_home, NULL);
    timer_end();
}

/* Brings the kernels' and the other threads' forces into the local patch's. */
static void collect(struct engine *engine, const struct evaluation *evaluation, int index,
                    struct worker *worker)
{
    struct local_patch *patch = &engine->plan.patches[index];
    int floats = 3 * patch->count;
    for (int thread = 1; thread < engine->threads; thread++) {
        struct worker *other = &engine->workers[thread];
        if (!other->touched[index])
            continue;
        float *copy = other->bonded_arrays[index].forces;
        for (int i = 0; i < floats; i++)
            patch->forces[i] += copy[i];
        memset(copy, 0, floats * sizeof *copy);
        other->touched[index] = false;
    }
    float *layer = patch->forces + floats * (engine_layers(engine) - 1);
    if (evaluation->nonbonded && engine->gpu)
        gpu_add_forces(engine->gpu, index, layer, &worker->nonbonded_sums);
    else if (evaluation->nonbonded)
        nonbonded_patch_take_forces(patch->nonbonded, layer);
}

void work_close_proxies(struct engine *engine, const struct evaluation *evaluation, int count,
                        const int patches[])
{
    timer_begin(short_range_phase(engine));
    for_each(engine, evaluation, collect, count, patches);
    timer_end();
}

static void take_mesh_forces(struct engine *engine, int index)
{
    const struct local_patch *home = &engine->plan.patches[index];
    const float *forces = gpu_mesh_forces(engine->gpu, index);
    for (int i = home->first; i < home->first + home->count; i++) {
        const float *force = forces + (size_t)3 * engine->atom_data.slots[i];
        engine->atom_data.forces[i] = (struct vector){force[0], force[1], force[2]};
    }
}

static void close_home(struct engine *engine, const struct evaluation *evaluation, int index,
                       struct worker *worker)
{
    struct local_patch *home = &engine->plan.patches[index];
    collect(engine, evaluation, index, worker);
    if (engine->mesh_on_gpu && evaluation->weights.has_mesh)
        take_mesh_forces(engine, index);
    home_sum_forces(engine, home, worker, &evaluation->weights);
    if (evaluation->then)
        evaluation->then(engine, home, worker, evaluation->context);
    if (evaluation->republish)
        home_pack_positions(engine, home, worker, NULL);
}

void work_close_homes(struct engine *engine, const struct evaluation *evaluation, int count,
                      const int patches[])
{
    timer_begin(PHASE_INTEGRATE);
    for_each(engine, evaluation, close_home, count, patches);
    timer_end();
}
