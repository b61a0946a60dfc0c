#include "md/patch/state.h"

#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/threads.h"

#include <inttypes.h>
#include <string.h>

static int share_start(const struct engine *engine, int count, int thread)
{
    return (int)((int64_t)count * thread / engine->threads);
}

void engine_for_each(struct engine *engine, int count, item_job *job, const void *context)
{
    /* A step with several ranks has hundreds of short batches, and OpenMP builds a team even for a
     * region of one thread. */
    if (engine->threads == 1 || count == 1) {
        for (int item = 0; item < count; item++)
            job(engine, item, engine->workers, context);
        return;
    }
    for (int thread = 0; thread < engine->threads; thread++)
        atomic_init(&engine->workers[thread].next_item, share_start(engine, count, thread));
#pragma omp parallel
    for (int own = omp_get_thread_num(), turn = 0; turn < engine->threads; turn++) {
        int thread = (own + turn) % engine->threads, end = share_start(engine, count, thread + 1);
        atomic_int *next = &engine->workers[thread].next_item;
        for (int item; atomic_load(next) < end && (item = atomic_fetch_add(next, 1)) < end;)
            job(engine, item, &engine->workers[own], context);
    }
}

struct home_job {
    patch_job *job;
    const void *context;
};

static void run_on_home(struct engine *engine, int item, struct worker *worker, const void *context)
{
    const struct home_job *home_job = context;
    home_job->job(engine, &engine->plan.patches[item], worker, home_job->context);
}

void engine_for_each_home(struct engine *engine, patch_job *job, const void *context)
{
    engine_for_each(engine, engine->plan.home_count, run_on_home, &(struct home_job){job, context});
}

void engine_note_failure(struct engine *engine)
{
    if (!engine->own_failure[0])
        memcpy(engine->own_failure, failure, sizeof failure);
}

bool engine_check(struct engine *engine)
{
    if (!failure_agree(!engine->own_failure[0] || fail("%s", engine->own_failure), engine->comm) ||
        !fault_agree(&engine->fault, engine->comm))
        return false;
    if (!engine->schedule)
        return true;
    int64_t terms = engine->terms;
    collective_reduce(&terms, 1, MPI_INT64_T, MPI_SUM, engine->comm);
    int64_t lost = bonded_term_total(engine->system, false) - terms;
    return lost == 0 ||
           fail("%" PRId64 " bonded terms join atoms that lie more than a patch apart at step "
                "%" PRId64 ". Check that the coordinates and the cell belong to the structure, "
                "or raise margin.",
                lost, engine->step - engine->steps_in_place);
}
