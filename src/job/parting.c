#include "job/parting.h"

#include "util/base.h"
#include "util/scheduling.h"

#define SLOW_YIELD (10 * MICROSECOND)

enum { NO_CPU = -1, SLOW_YIELDS_TO_MOVE = 2, ODDS_OF_MOVING = 3 };

static int last_cpu = NO_CPU, former_cpu = NO_CPU;
static int slow_yields; /* in a row */

void parting_note_cpu(void)
{
    int cpu = sched_getcpu();
    if (cpu != last_cpu) {
        former_cpu = last_cpu;
        last_cpu = cpu;
    }
}

/* The thread keeps its affinity. */
static void move_to(int cpu)
{
    cpu_set_t allowed[CPU_SETS], one[CPU_SETS] = {0};
    CPU_SET_S(cpu, sizeof one, one);
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0 &&
        CPU_ISSET_S(cpu, sizeof allowed, allowed) && sched_setaffinity(0, sizeof one, one) == 0)
        sched_setaffinity(0, sizeof allowed, allowed);
}

void parting_yield(void)
{
    int64_t start = clock_now();
    sched_yield();
    int64_t time = clock_now() - start;
    slow_yields = time > SLOW_YIELD ? slow_yields + 1 : 0;
    parting_note_cpu();
    /* Chance decides, or both would move. */
    if (slow_yields >= SLOW_YIELDS_TO_MOVE && former_cpu != NO_CPU && time % ODDS_OF_MOVING == 0) {
        move_to(former_cpu);
        slow_yields = 0;
    }
}
