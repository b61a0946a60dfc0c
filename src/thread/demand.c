#include "thread/demand.h"

#include "util/futex.h"

#include <fenv.h>
#include <sched.h>

_Static_assert(sizeof(femode_t) <= sizeof(uint64_t), "one atomic word holds the mode");

struct demand demand;

static atomic_int own_alarms;
static atomic_int *_Atomic alarms = &own_alarms; /* the thread sleeps on this */
static atomic_bool must_be_woken;
static atomic_bool is_over;

static void sound_alarm(void)
{
    atomic_int *word = alarms;
    ++*word;
    futex_wake_all(word);
}

void demand_share_alarm(atomic_int *word)
{
    alarms = word;
    own_alarms++;
    futex_wake_all(&own_alarms);
}

void demand_refresh(void)
{
    demand.cpu = sched_getcpu();
    demand_note_floating_point_mode();
    demand.is_fresh = true;
    if (must_be_woken)
        sound_alarm();
}

void demand_add_orphan(void)
{
    atomic_store_explicit(&demand.has_orphans, true, memory_order_relaxed);
    demand_renew();
}

void demand_note_floating_point_mode(void)
{
    union {
        uint64_t word;
        femode_t mode;
    } now = {0};
    fegetmode(&now.mode);
    atomic_store_explicit(&demand.floating_point_mode, now.word, memory_order_relaxed);
}

void demand_follow_floating_point_mode(void)
{
    union {
        uint64_t word;
        femode_t mode;
    } wanted = {atomic_load_explicit(&demand.floating_point_mode, memory_order_relaxed)};
    fesetmode(&wanted.mode);
}

enum demand_level demand_level(void)
{
    return demand.requests > 0 || demand.transfers > 0 || demand.windows > 0 ? DEMAND_CERTAIN
           : demand.has_orphans                                              ? DEMAND_PERHAPS
                                                                             : DEMAND_NONE;
}

void demand_sleep(int64_t time, bool until_renewed)
{
    atomic_int *word = alarms;
    int heard = *word;
    /* Publish this before the last look: a rank either sees it, or we see what it started. */
    must_be_woken = until_renewed;
    if (word == alarms && !is_over && !(until_renewed && demand.is_fresh))
        futex_wait(word, heard, time);
    must_be_woken = false;
}

void demand_end_sleep(void)
{
    is_over = true;
    sound_alarm();
}
