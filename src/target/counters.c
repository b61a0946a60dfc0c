#include "target/counters.h"

#include "memory/view.h"

_Atomic int64_t *counters_reach(int process, const struct control *control)
{
    return view_reach_or_die(process, control->counters, counters_size(control->counter_count));
}

void counter_raise_at(int process, const struct control *control, int counter)
{
    if (counter >= 0 && counter < control->counter_count)
        counter_raise(counters_reach(process, control), counter);
}
