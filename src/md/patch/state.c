#include "md/patch/state.h"

#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/threads.h"

#include <inttypes.h>

struct worker *engine_worker(struct engine *engine)
{
    return &engine->workers[omp_get_thread_num()];
}

void engine_for_each_home(struct engine *engine, patch_job *job, const void *context)
{
#pragma omp parallel for schedule(dynamic) if (engine->threads > 1)
    for (int i = 0; i < engine->plan.home_count; i++)
        job(engine, &engine->plan.patches[i], engine_worker(engine), context);
}

bool engine_check(struct engine *engine)
{
    if (!fault_agree(&engine->fault, engine->comm))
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
