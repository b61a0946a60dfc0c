#include "stats/trace.h"

#include "util/log.h"
#include "util/map.h"
#include "wraith.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { DEEPEST_REGION = 64, LONGEST_NAME = 127, MOST_NAMES = 4096 };

struct timeline timeline;

static _Thread_local struct {
    int depth;
    struct {
        const char *name;
        int64_t start;
    } open[DEEPEST_REGION];
} regions;

static _Thread_local int thread; /* from 1 */

void trace_use_progress_track(void)
{
    thread = PROGRESS_TRACK + 1;
}

bool trace_record(struct event event)
{
    if (!event.start || !job.wants_trace)
        return false;
    int64_t index = atomic_fetch_add_explicit(&timeline.count, 1, memory_order_relaxed);
    if (index >= timeline.capacity)
        return false;
    if (!thread)
        thread = ++timeline.threads;
    event.thread = (uint16_t)(thread - 1);
    event.end = clock_now();
    timeline.events[index] = event;
    return true;
}

/* Returns our own copy of the name, since the program may reuse its buffer. */
static const char *keep_name(const char *name)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct map names; /* by hash, or the next free number after it */
    size_t length = strnlen(name, LONGEST_NAME);
    uintptr_t key = 0;
    for (size_t i = 0; i < length; i++)
        key = key * 131 + (unsigned char)name[i];

    pthread_mutex_lock(&mutex);
    char *kept;
    while ((kept = map_find(&names, key)) && strncmp(kept, name, LONGEST_NAME) != 0)
        key++;
    if (!kept && names.count < MOST_NAMES)
        map_put(&names, key, kept = memcpy(allocate_or_die(length + 1, 1), name, length));
    pthread_mutex_unlock(&mutex);
    return kept ? kept : "(too many names)";
}

void wraith_region_begin(const char *name)
{
    if (!job.wants_trace || regions.depth++ >= DEEPEST_REGION)
        return;
    regions.open[regions.depth - 1].name = keep_name(name ? name : "");
    regions.open[regions.depth - 1].start = clock_now();
}

void wraith_region_end(void)
{
    if (job.wants_trace && regions.depth > 0 && --regions.depth < DEEPEST_REGION)
        trace_record((struct event){.name = regions.open[regions.depth].name,
                                    .start = regions.open[regions.depth].start,
                                    .kind = EVENT_REGION});
}

void trace_end_regions(void)
{
    while (job.wants_trace && regions.depth > 0)
        wraith_region_end();
}
