#include "thread/ringing.h"

#include "job/bell.h"
#include "job/job.h"
#include "job/progress.h"
#include "job/settings.h"
#include "stats/stats.h"
#include "util/log.h"
#include "util/map.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A wait has stalled if it lasts this much longer than a slow network would take for its data. */
#define STALL (200 * MICROSECOND)
#define MOST_CREDIT (2 * MILLISECOND)
enum { BYTES_PER_NANOSECOND = 1, SHARE_OF_STALL = 2, RECENT_TARGETS = 8 };

/* A thread that has been rung polls for about this long. */
#define AWAKE (20 * MICROSECOND)

struct ringed_window {
    int ranks;
    int recent[RECENT_TARGETS], recent_count;
    struct bell bells[];
};

/* Under the global lock. The progress thread reads `own` and `socket` once `is_open` is set. */
static struct {
    atomic_bool is_open;
    int socket;
    struct bell own;
    struct map windows;
    int64_t credit, bytes;
    const struct bell *last;
    int64_t last_time;
} ringing;

static struct bell own_bell(void)
{
    global_lock();
    if (!ringing.is_open && settings.doorbell) {
        ringing.socket = stats.thread.state == THREAD_ON
                             ? bell_open(&ringing.own, "progress thread")
                             : bell_open_sender();
        ringing.is_open = true;
    }
    global_unlock();
    return ringing.own;
}

void ringing_add_window(MPI_Win handle, MPI_Comm comm)
{
    int ranks;
    PMPI_Comm_size(comm, &ranks);
    struct ringed_window *window = allocate_or_die(1, sizeof *window + ranks * sizeof(struct bell));
    window->ranks = ranks;
    struct bell own = own_bell();
    wait_allgather(&own, window->bells, sizeof own, comm);
    global_lock();
    map_put(&ringing.windows, (uintptr_t)handle, window);
    global_unlock();
}

void ringing_remove_window(MPI_Win handle)
{
    global_lock();
    free(map_find(&ringing.windows, (uintptr_t)handle));
    map_remove(&ringing.windows, (uintptr_t)handle);
    ringing.last = NULL;
    global_unlock();
}

static void remember(struct ringed_window *window, int rank)
{
    for (int i = 0; i < window->recent_count; i++)
        if (window->recent[i] == rank)
            return;
    if (window->recent_count < RECENT_TARGETS)
        window->recent[window->recent_count++] = rank;
}

void ringing_note_operation(MPI_Win handle, int rank, MPI_Count count, MPI_Datatype type)
{
    MPI_Count size = 0;
    if (!ringing.is_open)
        return;
    if (count > 0)
        PMPI_Type_size_x(type, &size);
    global_lock();
    ringing.bytes += count * size;
    struct ringed_window *window =
        ringing.credit > 0 ? map_find(&ringing.windows, (uintptr_t)handle) : NULL;
    if (window)
        remember(window, rank);
    global_unlock();
}

/* Returns the time afterwards. */
static int64_t ring(const struct ringed_window *window, int rank, int64_t now)
{
    if (rank < 0 || rank >= window->ranks || window->bells[rank].token == ringing.own.token ||
        (ringing.last == &window->bells[rank] && now - ringing.last_time < AWAKE))
        return now;
    ringing.last = &window->bells[rank];
    bell_ring(ringing.socket, ringing.last);
    stats.thread.rings++;
    ringing.last_time = clock_now();
    ringing.credit -= smaller(ringing.last_time - now, AWAKE);
    return ringing.last_time;
}

int64_t ringing_begin_wait(MPI_Win handle, int rank)
{
    if (!ringing.is_open)
        return 0;
    int64_t now = clock_now();
    global_lock();
    struct ringed_window *window =
        ringing.credit > 0 ? map_find(&ringing.windows, (uintptr_t)handle) : NULL;
    if (window && rank != RINGING_ALL)
        now = ring(window, rank, now);
    while (window && rank == RINGING_ALL && window->recent_count > 0)
        now = ring(window, window->recent[--window->recent_count], now);
    global_unlock();
    return now;
}

int ringing_end_wait(int64_t start, int error)
{
    if (!start)
        return error;
    global_lock();
    int64_t excess = clock_now() - start - ringing.bytes / BYTES_PER_NANOSECOND;
    if (excess > STALL)
        ringing.credit = smaller(ringing.credit + excess / SHARE_OF_STALL, MOST_CREDIT);
    ringing.bytes = 0;
    global_unlock();
    return error;
}

bool ringing_sleep(int64_t time, bool *rung)
{
    if (!ringing.is_open || !ringing.own.port)
        return false;
    *rung = bell_await(ringing.socket, &ringing.own, time);
    return true;
}

void ringing_stop(void)
{
    if (atomic_exchange(&ringing.is_open, false) && ringing.socket >= 0)
        close(ringing.socket);
}
