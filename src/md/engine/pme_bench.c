/* Times PME alone. */
#include "md/base/collective.h"
#include "md/base/say.h"
#include "md/engine/report.h"
#include "md/engine/run.h"
#include "md/forces/work.h"
#include "md/pme/pme.h"

#include <string.h>

bool engine_pme_bench(struct engine *engine, int repeats)
{
    if (!engine_prepare(engine, &engine->run, 0))
        return false;
    struct stopwatch watch = {0};
    for (int repeat = -1; repeat < repeats; repeat++) { /* the first touches the memory */
        if (repeat == 0) {
            collective_barrier(engine->comm);
            watch = report_start();
        }
        work_spread_charges(engine, &(struct evaluation){0});
        pme_advance(engine->pme, true);
        work_gather_mesh(engine);
    }
    report_stop(engine, &watch, repeats);
    const int *grid = engine->fixed.pme_grid;
    say_info("PME ALONE, ON A GRID OF %d BY %d BY %d AT ORDER %d", grid[0], grid[1], grid[2],
             engine->fixed.pme_order);
    engine_report(engine);
    engine->timed_steps = 0; /* so that no later report repeats it */
    engine->wall = 0;
    memset(engine->phase_seconds, 0, sizeof engine->phase_seconds);
    return engine_check(engine);
}
