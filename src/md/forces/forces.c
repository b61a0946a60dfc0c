/* The order of work within an evaluation: what other ranks wait for goes first.
 *
 * No buffer needs a guard. A home sends new positions only after every proxy has returned its
 * forces, which a proxy does when it has finished reading; and it has cleared its inbox by then. */
#include "md/forces/forces.h"

#include "md/forces/added.h"
#include "md/forces/schedule.h"
#include "md/gpu/mesh.h"
#include "md/pme/pme.h"

#include <sched.h>

/* Tasks for each thread between two looks at the counters, and channels that are worth a start. */
enum { TASKS_PER_LOOK = 4, FULL_OUTBOX = 32 };

/* The GPU is polled for this many seconds between two looks at the counters. */
#define GPU_POLL_TIME 10e-6

enum mesh_stage { MESH_ON_GPU, MESH_UNDER_WAY, MESH_BACK, MESH_DONE };

/* What the GPU's short-range work waits for, in the order in which these come. */
enum gpu_stage { GPU_NEEDS_POSITIONS, GPU_OWES_PROXIES, GPU_OWES_HOMES, GPU_DONE };

struct progress {
    struct engine *engine;
    struct schedule *schedule;
    const struct evaluation *evaluation;
    enum mesh_stage mesh;
    int awaited, outgoing; /* entries of schedule.awaited and schedule.outbox */
    int missing_positions; /* of proxies */
    int open_proxies;      /* with a channel, whose forces have not gone */
    int open_homes;        /* that have not moved on */
    int open_shared_homes; /* those among them with a channel */
    int open_pools, next_pool;
    enum gpu_stage gpu;
    unsigned owed; /* the added terms that the homes still lack */
};

static int waiting(const struct queue *queue)
{
    return queue->tail - queue->head;
}

static const int *take(struct queue *queue, int count)
{
    queue->head += count;
    return queue->items + queue->head - count;
}

static void await(struct progress *progress, int patch, int writes)
{
    int64_t expected = progress->engine->plan.patches[patch].expected += writes;
    progress->schedule->awaited[progress->awaited++] = (struct arrival){patch, expected};
}

static void send(struct progress *progress)
{
    exchange_start(progress->engine->plan.exchange, progress->outgoing, progress->schedule->outbox);
    progress->outgoing = 0;
}

/* One of the things that a local patch waits for on this rank is over. */
static void count_down(struct progress *progress, int index)
{
    struct schedule *schedule = progress->schedule;
    const struct plan *plan = &progress->engine->plan;
    if (--schedule->patch_tasks[index].unfinished > 0)
        return;
    const struct local_patch *patch = &plan->patches[index];
    bool home = index < plan->home_count;
    struct queue *finished = home ? &schedule->finished_homes : &schedule->finished_proxies;
    if (home && patch->channel)
        await(progress, index, patch->destination_count);
    else if (home || patch->channel)
        finished->items[finished->tail++] = index;
}

static void receive_positions(struct progress *progress, int proxy)
{
    struct schedule *schedule = progress->schedule;
    const struct patch_tasks *patch_tasks = &schedule->patch_tasks[proxy];
    work_open_proxy(progress->engine, progress->evaluation, proxy);
    for (int i = 0; i < patch_tasks->dependent_count; i++) {
        int index = schedule->dependents[patch_tasks->first_dependent + i];
        struct task *task = &schedule->tasks[index];
        if (--task->missing > 0)
            continue;
        task->missing = task->proxy_count;
        struct queue *queue = &schedule->urgent[task->kind];
        if (task->kind == TASK_BONDED || progress->evaluation->nonbonded)
            queue->items[queue->tail++] = index;
    }
    progress->missing_positions--;
    count_down(progress, proxy);
}

static void receive(struct progress *progress, int position)
{
    struct schedule *schedule = progress->schedule;
    int patch = schedule->awaited[position].counter;
    schedule->awaited[position] = schedule->awaited[--progress->awaited];
    if (patch >= progress->engine->plan.home_count)
        receive_positions(progress, patch);
    else
        schedule->finished_homes.items[schedule->finished_homes.tail++] = patch;
}

static void wait_for_arrival(struct progress *progress)
{
    receive(progress, exchange_wait_any(progress->engine->plan.exchange, progress->awaited,
                                        progress->schedule->awaited));
}

static void follow_gpu(struct progress *progress)
{
    struct engine *engine = progress->engine;
    const struct plan *plan = &engine->plan;
    if (progress->gpu == GPU_NEEDS_POSITIONS && progress->missing_positions == 0) {
        work_launch_remote(engine);
        progress->gpu = GPU_OWES_PROXIES;
    }
    if (progress->gpu == GPU_OWES_PROXIES && gpu_has_finished(engine->gpu, GPU_PROXIES)) {
        for (int proxy = plan->home_count; proxy < plan->patch_count; proxy++)
            count_down(progress, proxy);
        progress->gpu = GPU_OWES_HOMES;
    }
    if (progress->gpu == GPU_OWES_HOMES && gpu_has_finished(engine->gpu, GPU_HOMES)) {
        for (int home = 0; home < plan->home_count; home++)
            count_down(progress, home);
        progress->gpu = GPU_DONE;
    }
    if (progress->mesh == MESH_ON_GPU && gpu_has_finished(engine->gpu, GPU_MESH)) {
        gpu_add_mesh_sums(engine->gpu, &engine->workers->nonbonded_sums);
        progress->mesh = MESH_DONE;
    }
}

static void receive_all(struct progress *progress)
{
    struct engine *engine = progress->engine;
    while (engine->ranks > 1) {
        int found = exchange_test_any(engine->plan.exchange, progress->awaited,
                                      progress->schedule->awaited);
        if (found < 0)
            break;
        receive(progress, found);
    }
    follow_gpu(progress);
}

static void look_around(struct progress *progress)
{
    receive_all(progress);
    if (progress->mesh == MESH_UNDER_WAY && pme_advance(progress->engine->pme, false))
        progress->mesh = MESH_BACK;
}

/* Threads wait for each other after a batch, so theirs are longer. */
static int longest_batch(const struct engine *engine)
{
    return TASKS_PER_LOOK * engine->threads * (engine->threads > 1 ? 4 : 1);
}

static void retire(struct progress *progress, int count, const int tasks[])
{
    for (int i = 0; i < count; i++) {
        const struct task *task = &progress->schedule->tasks[tasks[i]];
        for (int j = 0; j < task->patch_count; j++)
            count_down(progress, task->patches[j]);
    }
}

static bool run_tasks(struct progress *progress, struct queue queues[TASK_KINDS])
{
    struct engine *engine = progress->engine;
    enum task_kind kind = waiting(&queues[TASK_BONDED]) ? TASK_BONDED : TASK_NONBONDED;
    int count = waiting(&queues[kind]);
    if (count == 0)
        return false;
    if (engine->ranks > 1 && count > longest_batch(engine))
        count = longest_batch(engine);
    const int *tasks = take(&queues[kind], count);
    work_run_tasks(engine, progress->evaluation, kind, count, tasks);
    retire(progress, count, tasks);
    return true;
}

/* A rank that is far ahead may lack its peer's positions, and then has only the start of a pool. */
static int runnable(const struct progress *progress, const struct pool *pool)
{
    return progress->missing_positions ? pool->local_count - pool->tasks.head
                                       : waiting(&pool->tasks);
}

static struct pool *next_pool(struct progress *progress)
{
    struct schedule *schedule = progress->schedule;
    for (int i = 0; progress->open_pools && i < schedule->pool_count; i++) {
        struct pool *pool = &schedule->pools[progress->next_pool++ % schedule->pool_count];
        if (runnable(progress, pool) > 0)
            return pool;
    }
    return NULL;
}

/* The pools take turns. A rank that is ahead gets to a pool first and takes more of it, so the two
 * leave it together, whatever held the other back. */
static bool run_pooled_tasks(struct progress *progress)
{
    struct engine *engine = progress->engine;
    struct schedule *schedule = progress->schedule;
    struct pool *pool = next_pool(progress);
    if (!pool)
        return false;
    int most = runnable(progress, pool);
    most = most < longest_batch(engine) ? most : longest_batch(engine);
    int least = most < engine->threads ? most : engine->threads;
    int claimed = claims_take(engine->claims, pool->peer, least, most);
    /* Once there is nothing to claim, the rest are the peer's. */
    int count = claimed ? claimed : waiting(&pool->tasks);
    const int *tasks = take(&pool->tasks, count);
    if (claimed)
        work_run_tasks(engine, progress->evaluation, TASK_NONBONDED, count, tasks);
    for (int i = 0; i < claimed; i++)
        engine->balancer.alternates +=
            !engine->plan.computes[schedule->tasks[tasks[i]].index].owned;
    retire(progress, count, tasks);
    progress->open_pools -= !waiting(&pool->tasks);
    return true;
}

static bool return_forces(struct progress *progress)
{
    struct schedule *schedule = progress->schedule;
    int count = waiting(&schedule->finished_proxies);
    if (count == 0)
        return false;
    const int *patches = take(&schedule->finished_proxies, count);
    work_close_proxies(progress->engine, progress->evaluation, count, patches);
    for (int i = 0; i < count; i++)
        schedule->outbox[progress->outgoing++] = progress->engine->plan.patches[patches[i]].channel;
    progress->open_proxies -= count;
    if (progress->open_proxies == 0 || progress->outgoing >= FULL_OUTBOX)
        send(progress);
    return true;
}

static bool finish_added(struct progress *progress, bool wait)
{
    const struct evaluation *evaluation = progress->evaluation;
    return progress->owed && added_finish(progress->engine, &progress->owed, wait,
                                          evaluation->energies || evaluation->virial);
}

static bool move_homes(struct progress *progress)
{
    struct schedule *schedule = progress->schedule;
    int count = waiting(&schedule->finished_homes);
    if (progress->mesh == MESH_BACK) {
        work_gather_mesh(progress->engine);
        progress->mesh = MESH_DONE;
        return true;
    }
    if (progress->mesh != MESH_DONE || progress->owed || count == 0)
        return false;
    const int *patches = take(&schedule->finished_homes, count);
    work_close_homes(progress->engine, progress->evaluation, count, patches);
    progress->open_homes -= count;
    for (int i = 0; i < count && progress->evaluation->republish; i++) {
        struct channel *channel = progress->engine->plan.patches[patches[i]].channel;
        if (channel) {
            schedule->outbox[progress->outgoing++] = channel;
            progress->open_shared_homes--;
        }
    }
    if (progress->open_shared_homes == 0 || progress->outgoing >= FULL_OUTBOX)
        send(progress);
    return true;
}

/* The balancer goes by this phase. Most of a wait is the driver's time to answer, so the polls must
 * lie within it. */
static void wait_for_gpu(struct progress *progress)
{
    enum gpu_stage gpu = progress->gpu;
    enum mesh_stage mesh = progress->mesh;
    double end = timer_begin(PHASE_GPU_WAIT) + GPU_POLL_TIME;
    do {
        sched_yield();
        follow_gpu(progress);
    } while (progress->gpu == gpu && progress->mesh == mesh && timer_now() < end);
    timer_end();
}

/* It waits for one kind of thing at a time, in an order that cannot deadlock: positions need
 * nothing more of this rank, the added terms and then the mesh need only that every rank has its
 * positions, and forces need all three. */
static void rest(struct progress *progress)
{
    if (progress->outgoing) {
        send(progress);
    } else if (progress->missing_positions == 0 && progress->owed) {
        finish_added(progress, true);
    } else if (progress->missing_positions == 0 &&
               (progress->gpu != GPU_DONE || progress->mesh == MESH_ON_GPU)) {
        wait_for_gpu(progress);
    } else if (progress->missing_positions == 0 && progress->mesh == MESH_UNDER_WAY) {
        pme_advance(progress->engine->pme, true);
        progress->mesh = MESH_BACK;
    } else {
        wait_for_arrival(progress);
    }
}

static void open_step(struct progress *progress, bool on_gpu)
{
    struct engine *engine = progress->engine;
    struct schedule *schedule = progress->schedule;
    const struct plan *plan = &engine->plan;
    bool nonbonded = progress->evaluation->nonbonded;
    for (int kind = 0; kind < TASK_KINDS; kind++) {
        schedule->urgent[kind].head = schedule->urgent[kind].tail = 0;
        schedule->local[kind].head =
            kind == TASK_BONDED || nonbonded ? 0 : schedule->local[kind].tail;
    }
    progress->open_pools = nonbonded ? schedule->pool_count : 0;
    for (struct pool *pool = schedule->pools; pool < schedule->pools + progress->open_pools;
         pool++) {
        pool->tasks.head = 0;
        claims_offer(engine->claims, pool->peer, pool->tasks.tail);
    }
    schedule->finished_proxies.head = schedule->finished_proxies.tail = 0;
    schedule->finished_homes.head = schedule->finished_homes.tail = 0;

    work_open_homes(engine, progress->evaluation);
    for (int i = 0; i < plan->patch_count; i++) {
        struct patch_tasks *patch_tasks = &schedule->patch_tasks[i];
        /* The 1 stands for its positions. */
        patch_tasks->unfinished = 1 + on_gpu + patch_tasks->task_counts[TASK_BONDED] +
                                  (nonbonded ? patch_tasks->task_counts[TASK_NONBONDED] : 0);
        if (i < plan->home_count)
            count_down(progress, i);
        else if (plan->patches[i].channel)
            await(progress, i, 1);
        else
            work_open_proxy(engine, progress->evaluation, i);
    }
}

void forces_evaluate(struct engine *engine, const struct evaluation *evaluation)
{
    struct schedule *schedule = engine->schedule;
    bool on_gpu = engine->gpu && evaluation->nonbonded;
    enum mesh_stage mesh = engine->mesh_on_gpu ? MESH_ON_GPU : MESH_UNDER_WAY;
    struct progress progress = {
        .engine = engine,
        .schedule = schedule,
        .evaluation = evaluation,
        .mesh = evaluation->weights.has_mesh ? mesh : MESH_DONE,
        .gpu = on_gpu ? GPU_NEEDS_POSITIONS : GPU_DONE,
        .missing_positions = schedule->proxy_count,
        .open_proxies = schedule->proxy_count,
        .open_homes = engine->plan.home_count,
        .open_shared_homes = schedule->shared_home_count,
    };
    open_step(&progress, on_gpu);
    if (on_gpu) {
        work_launch_local(engine, evaluation);
        receive_all(&progress);
    }
    progress.owed = added_start(engine);
    if (progress.mesh == MESH_UNDER_WAY)
        work_spread_charges(engine, evaluation);

    for (;;) {
        look_around(&progress);
        if (return_forces(&progress) || finish_added(&progress, false) ||
            run_tasks(&progress, schedule->urgent) || run_pooled_tasks(&progress) ||
            move_homes(&progress) || run_tasks(&progress, schedule->local))
            continue;
        if (progress.open_homes + progress.open_proxies == 0 && !progress.owed &&
            progress.gpu == GPU_DONE && progress.mesh == MESH_DONE)
            break;
        rest(&progress);
    }
    send(&progress);
    added_end(engine, &evaluation->weights);
}

struct publication {
    patch_job *first;
    const void *context;
};

static void publish_home(struct engine *engine, struct local_patch *home, struct worker *worker,
                         const void *context)
{
    const struct publication *publication = context;
    if (publication->first)
        publication->first(engine, home, worker, publication->context);
    home_pack_positions(engine, home, worker, NULL);
}

void forces_publish(struct engine *engine, patch_job *first, const void *context)
{
    const struct plan *plan = &engine->plan;
    timer_begin(PHASE_INTEGRATE);
    engine_for_each_home(engine, publish_home, &(struct publication){first, context});
    timer_end();
    int count = 0;
    for (int i = 0; i < plan->home_count; i++)
        if (plan->patches[i].channel)
            engine->schedule->outbox[count++] = plan->patches[i].channel;
    exchange_start(plan->exchange, count, engine->schedule->outbox);
}
