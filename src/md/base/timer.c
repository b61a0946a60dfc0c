#include "md/base/timer.h"

#include <stddef.h>
#include <time.h>
#include <wraith.h>

/* Null unless Wraith is loaded: the same binary runs on plain MPI. */
#pragma weak wraith_region_begin
#pragma weak wraith_region_end

enum { DEEPEST = 16 };

static const char *const names[PHASE_COUNT] = {
    [PHASE_NONBONDED] = "nonbonded",
    [PHASE_BONDED] = "bonded",
    [PHASE_SCRIPTS] = "Tcl forces",
    [PHASE_PME_SPREAD] = "PME spread",
    [PHASE_PME_FFT] = "PME FFT",
    [PHASE_PME_GATHER] = "PME gather",
    [PHASE_INTEGRATE] = "integrate",
    [PHASE_MIGRATE] = "migrate",
    [PHASE_BALANCE] = "balance",
    [PHASE_GPU_LAUNCH] = "GPU launch",
    [PHASE_GPU_WAIT] = "GPU wait",
    [PHASE_OUTPUT] = "output",
    [PHASE_SEND] = "send",
    [PHASE_WAIT] = "wait",
    [PHASE_COLLECTIVE] = "collectives",
};

static double totals[PHASE_COUNT];
static enum phase open_phases[DEEPEST];
static int depth;
static double last_change;

double timer_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void charge_innermost(void)
{
    double now = timer_now();
    if (depth > 0)
        totals[open_phases[depth - 1]] += now - last_change;
    last_change = now;
}

double timer_begin(enum phase phase)
{
    charge_innermost();
    open_phases[depth++] = phase;
    if (wraith_region_begin)
        wraith_region_begin(names[phase]);
    return last_change;
}

void timer_end(void)
{
    if (wraith_region_end)
        wraith_region_end();
    charge_innermost();
    depth--;
}

double timer_total(enum phase phase)
{
    return totals[phase];
}

const char *timer_name(enum phase phase)
{
    return names[phase];
}
