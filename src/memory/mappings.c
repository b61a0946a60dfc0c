#include "memory/mappings.h"

#include "job/progress.h"
#include "util/base.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Linux's struct procmap_query, which older headers lack. */
struct query {
    uint64_t size, needs, address;
    uint64_t start, end, allows;
    uint64_t unused[7];
};

#define QUERY _IOWR('f', 17, struct query)
enum { QUERY_READABLE = 1, QUERY_WRITABLE = 2 };

struct range {
    int64_t low, high;
    bool is_writable;
};

static int maps_file = -1;

/* A program that changes between short waits all the time would spend half of it on questions. So
 * after a long run of them, an answer serves for this time. */
#define QUESTION_INTERVAL (20 * MICROSECOND)
enum { QUESTIONS_IN_A_RUN = 256 };

/* What one wait has found. */
static _Thread_local struct {
    uint64_t wait;
    int64_t time; /* of its first question */
    int run;      /* of waits that have each come within the interval */
    unsigned count;
    struct range ranges[4];
} found;

static void open_maps(void)
{
    struct query query = {.size = sizeof query, .address = (uintptr_t)&maps_file};
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    if (file >= 0 && ioctl(file, QUERY, &query) == 0)
        maps_file = file;
    else if (file >= 0)
        close(file);
}

void mappings_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_maps);
}

/* Widens the range to what the kernel has answered for. */
static bool ask_kernel(struct range *range, bool writes)
{
    mappings_prepare();
    range->is_writable = true;
    if (maps_file < 0) {
        range->low &= -(int64_t)getpagesize();
        return msync((void *)range->low, range->high - range->low, MS_ASYNC) == 0 ||
               errno != ENOMEM;
    }
    int64_t at = range->low;
    while (at < range->high) {
        struct query query = {.size = sizeof query,
                              .needs = QUERY_READABLE | (writes ? QUERY_WRITABLE : 0),
                              .address = at};
        if (ioctl(maps_file, QUERY, &query) != 0)
            return false;
        range->low = smaller(range->low, (int64_t)query.start);
        range->is_writable &= (query.allows & QUERY_WRITABLE) != 0;
        at = (int64_t)query.end;
    }
    range->high = at;
    return true;
}

static void forget_unless_fresh(uint64_t wait)
{
    if (wait && wait == found.wait)
        return;
    int64_t now = clock_now(), age = now - found.time;
    bool is_fresh = age < QUESTION_INTERVAL;
    if (is_fresh && found.run == QUESTIONS_IN_A_RUN)
        return;
    found.run = age < 2 * QUESTION_INTERVAL ? found.run + (found.run < QUESTIONS_IN_A_RUN) : 0;
    found.wait = wait;
    found.time = now;
    found.count = 0;
}

/* Unless other threads call MPI, the program cannot tell an origin of a change while it waits. */
bool mappings_allow(int64_t low, int64_t high, bool writes)
{
    struct range range = {low, high, false};
    if (low >= high)
        return true;
    forget_unless_fresh(global_lock_needed ? 0 : progress_current_wait());
    for (unsigned i = 0; i < found.count && i < COUNT_OF(found.ranges); i++)
        if (found.ranges[i].low <= low && high <= found.ranges[i].high &&
            (found.ranges[i].is_writable || !writes))
            return true;
    if (!ask_kernel(&range, writes))
        return false;
    found.ranges[found.count++ % COUNT_OF(found.ranges)] = range;
    return true;
}
