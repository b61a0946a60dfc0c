/* Time per phase of a step, on the main thread. Phases nest, and an inner one stops the clock of
 * the one around it. Each is a region in Wraith's trace. */
#ifndef MD_TIMER_H
#define MD_TIMER_H

enum phase {
    PHASE_NONBONDED,
    PHASE_BONDED,
    PHASE_SCRIPTS,
    PHASE_PME_SPREAD,
    PHASE_PME_FFT,
    PHASE_PME_GATHER,
    PHASE_INTEGRATE,
    PHASE_MIGRATE,
    PHASE_BALANCE,
    PHASE_GPU_LAUNCH,
    PHASE_GPU_WAIT,
    PHASE_OUTPUT,
    /* These three are the exposed communication. The exchange times its own calls. */
    PHASE_SEND,
    PHASE_WAIT,
    PHASE_COLLECTIVE,
    PHASE_COUNT,
};

/* Seconds on a monotonic clock. Any thread may ask. */
double timer_now(void);

/* Returns the time at which the phase began. */
double timer_begin(enum phase phase);
void timer_end(void);

double timer_total(enum phase phase);
const char *timer_name(enum phase phase);

#endif
