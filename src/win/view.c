#include "win/view.h"

#include "node/base.h"
#include "node/error.h"
#include "node/identity.h"
#include "node/job.h"
#include "node/log.h"
#include "node/map.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_VIEW (64 * MIB)
enum { LOGGED_HOLES = 128 };

/* We map each arena from its start. One that outgrows its view gets another of twice the size or
 * more, and the old one stays, so no pointer ever moves and no neighbour needs telling. */
struct view {
    char *memory;
    int64_t size;
    int64_t holes_seen;
    struct view *older;
};

/* The host MPI caches which pages it has registered with the network, and learns that an address
 * has new pages only by intercepting calls such as munmap and madvise. A punched hole would leave
 * the network card working on dead pages. So every process that maps an arena reads this log, and
 * calls madvise on the holes, before it takes any new address from its view. */
struct hole_log {
    _Atomic int64_t length; /* of the file */
    _Atomic int64_t count;
    struct {
        _Atomic int64_t offset, size;
    } holes[LOGGED_HOLES];
};

static int own_file = -1;
static struct map views; /* the newest, by process */

/* A child's stores must not reach its parent, as they would not in memory from malloc. */
static void make_private_in_child(void)
{
    for (const struct view *view = map_find(&views, job.self); view; view = view->older)
        (void)mmap(view->memory, view->size, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, own_file, 0);
}

void view_start(int file)
{
    own_file = file;
    pthread_atfork(NULL, NULL, make_private_in_child);
}

int view_open_file(int process)
{
    if (process == job.self)
        return own_file;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", job.processes[process].pid,
             job.processes[process].arena_fd);
    return open(path, O_RDWR | O_CLOEXEC);
}

void view_close_file(int file)
{
    int error = errno;
    if (file >= 0 && file != own_file)
        close(file);
    errno = error;
}

static struct hole_log *log_of(const struct view *view)
{
    return (struct hole_log *)(void *)view->memory;
}

static void *map_aligned(int file, int64_t size)
{
    char *room = mmap(NULL, size + ARENA_ALIGNMENT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return room;
    char *start = (char *)round_up((intptr_t)room, ARENA_ALIGNMENT);
    void *memory = mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
    if (memory == MAP_FAILED)
        munmap(room, size + ARENA_ALIGNMENT);
    return memory;
}

static struct view *add_view(int process, int64_t end)
{
    int64_t size = FIRST_VIEW;
    while (size < end)
        size *= 2;
    int file = view_open_file(process);
    void *memory = file < 0 ? MAP_FAILED : map_aligned(file, size);
    view_close_file(file);
    if (memory == MAP_FAILED) {
        error_describe(
            "cannot map %s of the shared memory of process %d on %s: %s. Raise ulimit -v "
            "and ulimit -n",
            log_size((double)size).text, process, identity_host_name(), strerror(errno));
        return NULL;
    }
    if (process != job.self)
        madvise(memory, size, MADV_DONTDUMP);
    if (size > FIRST_VIEW)
        madvise(memory, size, MADV_HUGEPAGE);
    struct view *view = allocate_or_die(1, sizeof *view);
    *view = (struct view){memory, size, 0, map_find(&views, process)};
    view->holes_seen = log_of(view)->count;
    map_put(&views, process, view);
    return view;
}

/* On shared memory this loses no data. */
static void forget_pages(const struct view *view, int64_t offset, int64_t size)
{
    if (offset < view->size)
        madvise(view->memory + offset, smaller(size, view->size - offset), MADV_DONTNEED);
}

static void catch_up(struct view *view)
{
    const struct hole_log *log = log_of(view);
    int64_t first = view->holes_seen;
    view->holes_seen = log->count;
    for (int64_t i = larger(first, view->holes_seen - LOGGED_HOLES); i < view->holes_seen; i++)
        forget_pages(view, log->holes[i % LOGGED_HOLES].offset, log->holes[i % LOGGED_HOLES].size);
    if (log->count - first >= LOGGED_HOLES)
        forget_pages(view, 0, view->size);
}

void *view_reach(int process, int64_t offset, int64_t size)
{
    struct view *view = map_find(&views, process);
    if (!view || offset + size > view->size)
        view = add_view(process, offset + size);
    if (!view)
        return NULL;
    if (view->holes_seen != log_of(view)->count)
        catch_up(view);
    return view->memory + offset;
}

void *view_reach_or_die(int process, int64_t offset, int64_t size)
{
    void *memory = view_reach(process, offset, size);
    if (!memory)
        log_fatal("cannot map the shared memory of rank %d. Raise ulimit -v and ulimit -n.",
                  job.processes[process].rank);
    return memory;
}

void view_extend(int process, int64_t length)
{
    /* The ranks of a shared window extend one arena at the same time. */
    _Atomic int64_t *known = &log_of(map_find(&views, process))->length;
    for (int64_t old = *known; old < length && !atomic_compare_exchange_weak(known, &old, length);)
        continue;
}

int64_t view_length(int process)
{
    const struct hole_log *log = view_reach_or_die(process, 0, sizeof *log);
    return log->length;
}

int64_t view_offset_of(const void *memory, int64_t size)
{
    for (const struct view *view = map_find(&views, job.self); view; view = view->older) {
        int64_t offset = (intptr_t)memory - (intptr_t)view->memory;
        if (offset >= 0 && offset < view->size && size <= view->size - offset)
            return offset;
    }
    return NOT_IN_ARENA;
}

void view_punch(int64_t offset, int64_t size)
{
    fallocate(own_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
    struct view *newest = map_find(&views, job.self);
    if (!newest)
        return;
    struct hole_log *log = log_of(newest);
    log->holes[log->count % LOGGED_HOLES].offset = offset;
    log->holes[log->count % LOGGED_HOLES].size = size;
    log->count++;
    /* At once and in every view, since registered pages stay pinned until the host hears. */
    for (struct view *view = newest; view; view = view->older)
        catch_up(view);
}
