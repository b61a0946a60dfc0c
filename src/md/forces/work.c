#include "md/forces/work.h"

#include "md/base/memory.h"
#include "md/forces/schedule.h"
#include "md/gpu/gpu.h"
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
typedef void item_job(struct engine *engine, const struct evaluation *evaluation, int item,
                      struct worker *worker);

/* A step with several ranks has hundreds of short batches, and OpenMP builds a team even for a
 * region of one thread. */
static void for_each(struct engine *engine, const struct evaluation *evaluation, item_job *job,
                     int count, const int items[])
{
    if (engine->threads == 1 || count == 1) {
        for (int i = 0; i < count; i++)
            job(engine, evaluation, items[i], engine->workers);
        return;
    }
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < count; i++)
        job(engine, evaluation, items[i], engine_worker(engine));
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

void work_open_homes(struct engine *engine, const struct evaluation *evaluation)
{
    timer_begin(short_range_phase(engine));
#pragma omp parallel for if (engine->threads > 1)
    for (int i = 0; i < engine->plan.home_count; i++)
        open_patch(engine, evaluation, i);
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

void work_launch_gpu(struct engine *engine, const struct evaluation *evaluation)
{
    struct schedule *schedule = engine->schedule;
    timer_begin(PHASE_GPU_LAUNCH);
    for (int i = 0; i < schedule->gpu_compute_count; i++)
        memcpy(schedule->gpu_offsets[i], engine->plan.offsets[schedule->gpu_computes[i]],
               sizeof schedule->gpu_offsets[i]);
    gpu_launch_remote(engine->gpu, (const double *)schedule->gpu_offsets,
                      nonbonded_wants(evaluation));
    gpu_launch_local(engine->gpu);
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

static void close_home(struct engine *engine, const struct evaluation *evaluation, int index,
                       struct worker *worker)
{
    struct local_patch *home = &engine->plan.patches[index];
    collect(engine, evaluation, index, worker);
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
