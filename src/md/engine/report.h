/* The engine's own lines in the log: how the work is divided, and where the time went. */
#ifndef MD_ENGINE_REPORT_H
#define MD_ENGINE_REPORT_H

#include "md/patch/state.h"

void report_layout(const struct engine *engine);

struct stopwatch {
    double wall, phases[PHASE_COUNT];
};

/* Around the steps of a run, so that set-up stays out of the report. */
struct stopwatch report_start(void);
void report_stop(struct engine *engine, const struct stopwatch *start, int64_t steps);

#endif
