#include "contract.h"

#include <ga.h>
#include <macdecls.h>
#include <stdlib.h>
#include <time.h>

#include "failure.h"
#include "permute.h"
#include "progress.h"
#include "runtime.h"

enum { OPERANDS = TENSOR_C };

static const char *const phase_names[PHASE_COUNT] = {"counter", "get", "permute", "dgemm",
                                                     "accumulate"};

/* One tile of every index, and the operands' data for it. */
struct task {
    struct box box;
    double *tile[OPERANDS];
    ga_nbhdl_t request[OPERANDS];
};

struct worker {
    const struct plan *plan;
    const struct tensor *tensors;
    const struct options *options;
    int counter;
    int64_t task_count;
    struct task tasks[2]; /* the second is for prefetching */
    double *permuted[TENSOR_COUNT];
    /* Products for one tile of the result, which are sent when a task needs another. */
    double *sum;
    struct box sum_box;
    bool summing;
    double start, phase_start;
    struct totals totals;
};

static double read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double phase_clock(enum phase phase)
{
    bool computing = phase == PHASE_PERMUTE || phase == PHASE_DGEMM;
    return read_clock(computing ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

static void begin(struct worker *worker, enum phase phase)
{
    runtime_region_begin(phase_names[phase]);
    worker->phase_start = phase_clock(phase);
}

static void end(struct worker *worker, enum phase phase)
{
    worker->totals.seconds[phase] += phase_clock(phase) - worker->phase_start;
    runtime_region_end();
}

struct span {
    int64_t low, high, unused_stride;
};

static struct span span_of(const struct plan *plan, enum tensor_name name, const struct box *box)
{
    const struct indices *indices = &plan->expression.of[name];
    int64_t low = tiling_offset(&plan->tiling, indices, box);
    return (struct span){low, low + box_volume(box, indices) - 1, 1};
}

/* Returns false when the work is over. */
static bool draw(struct worker *worker, struct task *task)
{
    double limit = worker->options->seconds, elapsed = read_clock(CLOCK_MONOTONIC) - worker->start;
    if (limit > 0 && elapsed >= limit && worker->totals.tasks > 0)
        return false;
    begin(worker, PHASE_COUNTER);
    int64_t number = NGA_Read_inc(worker->counter, (int[]){0}, 1);
    end(worker, PHASE_COUNTER);
    if (limit == 0 && number >= worker->task_count)
        return false;
    progress_show(limit > 0 ? elapsed / limit : (double)number / worker->task_count, elapsed);
    task->box =
        tiling_box(&worker->plan->tiling, &worker->plan->tasks, number % worker->task_count);
    return true;
}

static void get(struct worker *worker, struct task *task)
{
    begin(worker, PHASE_GET);
    for (int name = 0; name < OPERANDS; name++) {
        struct span span = span_of(worker->plan, name, &task->box);
        int array = worker->tensors[name].array;
        if (worker->options->prefetch)
            NGA_NbGet64(array, &span.low, &span.high, task->tile[name], &span.unused_stride,
                        &task->request[name]);
        else
            NGA_Get64(array, &span.low, &span.high, task->tile[name], &span.unused_stride);
    }
    end(worker, PHASE_GET);
}

static void await(struct worker *worker, struct task *task)
{
    begin(worker, PHASE_GET);
    for (int name = 0; name < OPERANDS; name++)
        NGA_NbWait(&task->request[name]);
    end(worker, PHASE_GET);
}

/* An operand's tile goes from its stored order to matrix form, and the result's the other way. */
static double *reorder(struct worker *worker, enum tensor_name name, const struct box *box,
                       double *tile)
{
    const struct matrix_form *form = &worker->plan->form[name];
    const struct indices *stored = &worker->plan->expression.of[name];
    if (!form->permuted)
        return tile;
    begin(worker, PHASE_PERMUTE);
    if (name == TENSOR_C)
        permute(box, worker->permuted[name], stored, tile, &form->indices);
    else
        permute(box, worker->permuted[name], &form->indices, tile, stored);
    end(worker, PHASE_PERMUTE);
    return worker->permuted[name];
}

static void accumulate(struct worker *worker)
{
    if (!worker->summing)
        return;
    double *tile = reorder(worker, TENSOR_C, &worker->sum_box, worker->sum);
    struct span span = span_of(worker->plan, TENSOR_C, &worker->sum_box);
    begin(worker, PHASE_ACCUMULATE);
    NGA_Acc64(worker->tensors[TENSOR_C].array, &span.low, &span.high, tile, &span.unused_stride,
              &(double){1});
    end(worker, PHASE_ACCUMULATE);
    worker->summing = false;
}

static void compute(struct worker *worker, const struct task *task)
{
    const struct plan *plan = worker->plan;
    if (span_of(plan, TENSOR_C, &task->box).low != span_of(plan, TENSOR_C, &worker->sum_box).low)
        accumulate(worker);
    const double *a = reorder(worker, TENSOR_A, &task->box, task->tile[TENSOR_A]),
                 *b = reorder(worker, TENSOR_B, &task->box, task->tile[TENSOR_B]);
    begin(worker, PHASE_DGEMM);
    plan_multiply(plan, &task->box, a, b, worker->summing, worker->sum);
    end(worker, PHASE_DGEMM);
    worker->summing = true;
    worker->sum_box = task->box;
    worker->totals.tasks++;
    worker->totals.flops += plan_flops(plan, &task->box);
}

static void run_blocking(struct worker *worker)
{
    struct task *task = &worker->tasks[0];
    while (draw(worker, task)) {
        get(worker, task);
        compute(worker, task);
    }
}

static void run_prefetching(struct worker *worker)
{
    bool more = draw(worker, &worker->tasks[0]);
    if (more)
        get(worker, &worker->tasks[0]);
    for (int turn = 0; more; turn = !turn) {
        struct task *task = &worker->tasks[turn], *next = &worker->tasks[!turn];
        await(worker, task);
        more = draw(worker, next);
        if (more)
            get(worker, next);
        compute(worker, task);
    }
}

/* All ranks do this at once, so they share caches and power as they did in the contraction. */
static void time_bare_dgemm(struct worker *worker)
{
    const struct plan *plan = worker->plan;
    double *const *tile = worker->tasks[0].tile;
    double start = phase_clock(PHASE_DGEMM), budget = worker->totals.seconds[PHASE_DGEMM] / 20;
    do {
        plan_multiply(plan, &plan->tiling.largest, tile[TENSOR_A], tile[TENSOR_B], 1, worker->sum);
        worker->totals.bare_flops += plan_flops(plan, &plan->tiling.largest);
        worker->totals.bare_seconds = phase_clock(PHASE_DGEMM) - start;
    } while (worker->totals.bare_seconds < budget && worker->totals.bare_seconds < 1);
}

static double tile_elements(const struct plan *plan, enum tensor_name name)
{
    return box_real_volume(&plan->tiling.largest, &plan->expression.of[name]);
}

double contract_buffer_bytes(const struct plan *plan, const struct options *options)
{
    double elements = 0;
    for (int name = 0; name < TENSOR_COUNT; name++)
        elements += tile_elements(plan, name) *
                    (1 + plan->form[name].permuted + (name < OPERANDS && options->prefetch));
    return elements * sizeof(double);
}

static void allocate_buffers(struct worker *worker)
{
    for (int name = 0; name < TENSOR_COUNT; name++) {
        size_t elements = tile_elements(worker->plan, name);
        if (worker->plan->form[name].permuted)
            worker->permuted[name] = allocate(elements, sizeof(double));
        if (name == TENSOR_C)
            worker->sum = allocate(elements, sizeof(double));
        else
            for (int i = 0; i <= worker->options->prefetch; i++)
                worker->tasks[i].tile[name] = allocate(elements, sizeof(double));
    }
}

static void free_buffers(struct worker *worker)
{
    free(worker->sum);
    for (int name = 0; name < TENSOR_COUNT; name++)
        free(worker->permuted[name]);
    for (int name = 0; name < OPERANDS; name++) {
        free(worker->tasks[0].tile[name]);
        free(worker->tasks[1].tile[name]);
    }
}

struct totals contract(const struct plan *plan, const struct tensor tensors[TENSOR_COUNT],
                       const struct options *options)
{
    struct worker worker = {
        .plan = plan,
        .tensors = tensors,
        .options = options,
        .counter = NGA_Create(C_LONG, 1, (int[]){1}, "counter", NULL),
        .task_count = tiling_count(&plan->tiling, &plan->tasks),
    };
    GA_Zero(worker.counter);
    allocate_buffers(&worker);
    /* OpenBLAS maps its own buffers in the first call. */
    time_bare_dgemm(&worker);
    worker.totals = (struct totals){0};

    GA_Sync();
    worker.start = read_clock(CLOCK_MONOTONIC);
    if (options->prefetch)
        run_prefetching(&worker);
    else
        run_blocking(&worker);
    accumulate(&worker);
    GA_Sync();
    double wall = read_clock(CLOCK_MONOTONIC) - worker.start;
    progress_clear();

    time_bare_dgemm(&worker);
    free_buffers(&worker);
    GA_Destroy(worker.counter);
    GA_Dgop((double *)&worker.totals, sizeof worker.totals / (sizeof(double)), "+");
    GA_Dgop(&wall, 1, "max");
    worker.totals.wall = wall;
    return worker.totals;
}
