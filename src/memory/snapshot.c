#include "memory/snapshot.h"

#include "job/job.h"
#include "memory/headroom.h"
#include "memory/resident.h"
#include "memory/view.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/log.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* A child may be waiting for its parent. So it is waited for only while it uses a hundredth of a
 * core, and for no longer than it could need to write its memory to a slow disk. */
#define PATIENCE SECOND
enum { LEAST_BUSY = 100, NANOSECONDS_PER_BYTE = 50 };

/* Takes the parent's memory from a child that has no copy, before the parent changes it. */
#define REVOKE SIGRTMAX

static int copy = -1;
static int64_t wanted;  /* its size */
static int lifeline[2]; /* without a copy: a pipe that the child holds until it ends or executes */

/* Returns the next run to copy from `offset` up, or an empty one. */
static struct extent next_run(const struct extents *vacant, const struct extents *shared,
                              int64_t offset)
{
    for (int64_t length = view_length(job.self); offset < length;) {
        struct extent gap = extents_next(vacant, offset), window = extents_next(shared, offset);
        if (window.start < gap.start)
            gap = window;
        int64_t end = smaller(gap.start, length);
        struct extent run = resident_next(offset, end);
        if (run.start < end)
            return run;
        offset = gap.end;
    }
    return (struct extent){0};
}

/* A host's ranks tend to fork together. So each looks at the free memory after every step, and
 * gives up unless the rest of its copy would leave a quarter of what was free at the start. */
static bool fill(const struct extents *vacant, const struct extents *shared)
{
    int64_t available = headroom_of_memory(), floor = available / 4, left = wanted;
    int64_t step = clamp(floor / job.host_size, 64 * KIB, 64 * MIB);
    int64_t allowed = wanted <= MIB ? wanted : 0; /* the reserve has room for that */
    for (struct extent run = {0}; (run = next_run(vacant, shared, run.end)).end;) {
        for (int64_t at = run.start; at < run.end;) {
            if (allowed == 0) {
                if (left < wanted)
                    available = headroom_of_memory();
                if (available - left < floor)
                    return false;
                allowed = step;
            }
            /* Not through a view, in which the program may have protected pages. */
            lseek(copy, at, SEEK_SET);
            int64_t done =
                sendfile(copy, view_own_file(), &(off_t){at}, smaller(run.end - at, allowed));
            if (done < 0 && errno != EINTR)
                return false;
            done = larger(done, 0);
            at += done, allowed -= done, left -= done;
        }
    }
    return true;
}

void snapshot_take(const struct extents *vacant, const struct extents *shared)
{
    wanted = 0;
    for (struct extent run = {0}; (run = next_run(vacant, shared, run.end)).end;)
        wanted += run.end - run.start;
    int64_t length = view_length(job.self);
    copy = length <= headroom_of_file() ? memfd_create("wraith-fork", MFD_CLOEXEC) : -1;
    if (copy >= 0 && fchmod(copy, S_IRUSR | S_IWUSR) == 0 && ftruncate(copy, length) == 0 &&
        fill(vacant, shared))
        return;
    if (copy >= 0)
        close(copy);
    copy = -1;
    if (pipe2(lifeline, O_CLOEXEC) != 0)
        lifeline[0] = lifeline[1] = -1;
}

static bool awaits_hangup(int64_t end)
{
    struct pollfd hangup = {.fd = lifeline[0]};
    for (int64_t left; !hangup.revents && (left = end - clock_now()) > 0;)
        poll(&hangup, 1, (int)(left / MILLISECOND + 1));
    return hangup.revents != 0;
}

/* Returns whether the child has let go of our memory. */
static bool outwait(pid_t child)
{
    clockid_t clock;
    if (clock_getcpuclockid(child, &clock) != 0)
        return true;
    int64_t end = clock_now() + wanted * NANOSECONDS_PER_BYTE;
    for (int64_t used = 0, before; !awaits_hangup(clock_now() + PATIENCE);) {
        struct timespec time = {0};
        clock_gettime(clock, &time);
        before = used;
        used = time.tv_sec * SECOND + time.tv_nsec;
        if (used - before < PATIENCE / LEAST_BUSY || clock_now() > end)
            return false;
    }
    return true;
}

void snapshot_hand_over(void)
{
    if (copy >= 0) {
        close(copy);
        return;
    }
    close(lifeline[1]);
    pid_t child;
    if (TEMP_FAILURE_RETRY(read(lifeline[0], &child, sizeof child)) == sizeof child &&
        !outwait(child)) {
        kill(child, REVOKE);
        log_message("pid %d on %s has forked with no room for a copy of its %s of windows and "
                    "MPI_Alloc_mem, so the child will fault if it touches them from now on. Use "
                    "more nodes or smaller arrays.",
                    getpid(), host_name(), log_size((double)wanted).text);
    }
    close(lifeline[0]);
}

static void remap(const struct extents *shared, int file)
{
    for (int64_t offset = 0; offset < INT64_MAX;) {
        struct extent window = extents_next(shared, offset);
        view_make_private(file, offset, window.start);
        offset = window.end;
    }
}

static const struct extents *still_shared;

/* It reads only what no longer changes, and makes only system calls. */
static void revoke_memory(int number)
{
    (void)number;
    remap(still_shared, -1);
}

/* Nobody writes to the copy again, so the child's own children need no help. */
void snapshot_install(const struct extents *shared)
{
    remap(shared, copy >= 0 ? copy : view_own_file());
    if (copy < 0) {
        still_shared = shared;
        sigaction(REVOKE, &(struct sigaction){.sa_handler = revoke_memory, .sa_flags = SA_RESTART},
                  NULL);
        TEMP_FAILURE_RETRY(write(lifeline[1], &(pid_t){getpid()}, sizeof(pid_t)));
    }
    close(copy >= 0 ? copy : lifeline[0]);
}
