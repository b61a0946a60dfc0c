#include "memory/arena.h"

#include "job/error.h"
#include "job/job.h"
#include "memory/headroom.h"
#include "memory/numa.h"
#include "memory/resident.h"
#include "memory/snapshot.h"
#include "util/base.h"
#include "util/extents.h"
#include "util/host_id.h"
#include "util/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ARENA_SIZE (INT64_C(1) << 46)
#define GROWTH (16 * MIB)

/* Wherever such a block lies, it holds a whole huge page. */
#define LARGE_BLOCK (2 * (int64_t)ARENA_ALIGNMENT)

/* Up to here, clearing all of a block is quicker than asking which of its pages are resident. */
#define SMALL_BLOCK (128 * KIB)

/* Getting pages from the kernel and giving them back costs twenty times as much as filling them,
 * and Global Arrays makes and frees large temporaries all the time. So freed pages are kept, up to
 * this much or an eighth of the process's share of the host's memory. */
#define MOST_KEPT (256 * MIB)

static struct extents vacant;
static struct extents kept;   /* vacant, and perhaps with memory and old data behind them */
static struct extents shared; /* with a forked child */

/* Over the sets. The global lock will not do, since any thread may fork at any thread level. So may
 * a signal handler, which must not wait for the thread that it has interrupted. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local bool locked_for_fork;

static void before_fork(void)
{
    locked_for_fork = view_own_file() >= 0;
    if (!locked_for_fork)
        return;
    int error = errno;
    pthread_mutex_lock(&lock);
    if (view_own())
        snapshot_take(&vacant, &shared);
    errno = error;
}

static void after_fork_in_parent(void)
{
    if (!locked_for_fork)
        return;
    int error = errno;
    if (view_own())
        snapshot_hand_over();
    pthread_mutex_unlock(&lock);
    errno = error;
}

static void after_fork_in_child(void)
{
    if (!locked_for_fork)
        return;
    if (view_own())
        snapshot_install(&shared);
    view_stop_in_child();
}

/* The oldest handlers run closest to the fork, so what the program's own store before it is in the
 * copy, and what they store in the child stays there. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int arena_open(void)
{
    int file = headroom_of_file() < arena_page() ? -1 : memfd_create("wraith", MFD_CLOEXEC);
    if (file >= 0 && (fchmod(file, S_IRUSR | S_IWUSR) || ftruncate(file, arena_page()))) {
        close(file);
        file = -1;
    }
    view_start(file);
    extents_give(&vacant, arena_page(), ARENA_SIZE - arena_page());
    return file;
}

int64_t arena_page(void)
{
    return getpagesize();
}

/* Long extents take the fewest calls. From their tops, since blocks are taken from the bottom. */
static void keep_at_most(int64_t most)
{
    pthread_mutex_lock(&lock);
    while (kept.total > most) {
        struct extent top = extents_longest(&kept);
        int64_t size = smaller(top.end - top.start, round_up(kept.total - most, arena_page()));
        extents_remove(&kept, top.end - size, size);
        resident_discard(top.end - size, size);
    }
    pthread_mutex_unlock(&lock);
}

int arena_admit(int64_t size, int64_t total, bool hopeful)
{
    int64_t available = headroom_of_memory();
    if (total > available && kept.total > 0) {
        keep_at_most(0);
        available = headroom_of_memory();
    }
    if (total <= available || (hopeful && total <= headroom_capacity()))
        return MPI_SUCCESS;
    char whole[64] = "";
    if (total > size)
        snprintf(whole, sizeof whole, ", where the window needs %s in all",
                 log_size((double)total).text);
    return FAIL(
        MPI_ERR_NO_MEM,
        "cannot allocate %s on %s%s: %s of memory is free. Use more nodes or smaller arrays",
        log_size((double)size).text, host_name(), whole, log_size((double)available).text);
}

static int refuse(int64_t size, int cause)
{
    return FAIL(MPI_ERR_NO_MEM,
                "cannot allocate %s of shared memory on %s: %s. Use more nodes or smaller arrays",
                log_size((double)size).text, host_name(), strerror(cause));
}

/* Brings a block within the file, which commits nothing. */
static int grow(int64_t offset, int64_t size)
{
    int64_t old = view_length(job.self);
    if (offset + size <= old)
        return MPI_SUCCESS;
    int64_t limit = headroom_of_file() / arena_page() * arena_page();
    /* The kernel would answer with a fatal signal. */
    if (offset + size > limit)
        return FAIL(MPI_ERR_NO_MEM,
                    "cannot allocate %s on %s: shared memory counts against the limit of %s on "
                    "file size. Raise it with ulimit -f",
                    log_size((double)size).text, host_name(), log_size((double)limit).text);
    int64_t length = smaller(round_up(offset + size, GROWTH), limit);
    if (ftruncate(view_own_file(), length) != 0)
        return refuse(size, errno);
    numa_adopt(job.self, old, length - old);
    view_extend(length);
    return MPI_SUCCESS;
}

/* A large block goes where huge pages are asked for, unless the file may not be that long. */
static int64_t find_place(int64_t size)
{
    int64_t offset = size >= LARGE_BLOCK ? extents_find(&vacant, ARENA_HUGE_PAGES, size) : -1;
    bool reached = view_own() && offset + size <= view_length(job.self);
    if (offset >= 0 && (reached || offset + size <= headroom_of_file()))
        return offset;
    return extents_find(&vacant, 0, size);
}

static int take(int64_t size, int64_t *offset, void *memory)
{
    *offset = find_place(size);
    if (*offset < 0)
        return refuse(size, ENOMEM);
    char *block = view_reach(job.self, *offset, size);
    if (!block || grow(*offset, size))
        return MPI_ERR_NO_MEM;
    extents_remove(&vacant, *offset, size);
    bool used = extents_remove(&kept, *offset, size) > 0;
    if (used && size <= SMALL_BLOCK)
        memset(block, 0, size);
    else if (used)
        resident_clear(*offset, size);
    *(void **)memory = block;
    return MPI_SUCCESS;
}

int arena_take(int64_t size, bool is_shared, int64_t *offset, void *memory)
{
    if (view_own_file() < 0)
        return refuse(size, ENOSYS);
    size = round_up(smaller(size, ARENA_SIZE), arena_page());
    pthread_mutex_lock(&lock);
    int error = take(size, offset, memory);
    if (!error && is_shared)
        extents_give(&shared, *offset, size);
    pthread_mutex_unlock(&lock);
    return error;
}

int arena_allocate(int64_t size, int64_t *offset, void *memory)
{
    int error = view_own_file() < 0 || headroom_is_ample(size) ? MPI_SUCCESS
                                                               : arena_admit(size, size, false);
    return error ? error : arena_take(size, false, offset, memory);
}

static int64_t most_kept(void)
{
    static int64_t most = -1;
    if (most < 0)
        most = smaller(MOST_KEPT, headroom_of_memory() / 8 / job.host_size);
    return job.active ? most : 0;
}

void arena_free(int64_t offset, int64_t size)
{
    /* A forked child, as in an exit handler, frees only its copy. */
    if (view_own_file() < 0)
        return;
    size = round_up(size, arena_page());
    headroom_refund(size);
    pthread_mutex_lock(&lock);
    extents_remove(&shared, offset, size);
    extents_give(&vacant, offset, size);
    if (size > most_kept())
        resident_discard(offset, size);
    else
        extents_give(&kept, offset, size);
    /* Some room to spare lets small blocks that lie together go back in one call. */
    if (kept.total > most_kept())
        keep_at_most(most_kept() - most_kept() / 8);
    pthread_mutex_unlock(&lock);
}
