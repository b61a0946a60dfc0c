#include "memory/view.h"

#include "job/error.h"
#include "job/job.h"
#include "memory/handover.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/log.h"
#include "util/map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LOGGED_HOLES = 128 };

/* We map each arena from its start. One that outgrows its view gets another of twice the size or
 * more, and the old one stays, so no pointer ever moves and no neighbour needs telling. */
struct view {
    char *memory;
    int64_t size;
    int64_t holes_seen; /* by this view and all older ones */
    struct view *older;
};

/* The MPI library caches which pages it has registered with the network, and learns that an address
 * has new pages only by intercepting calls such as munmap and madvise. A punched hole would leave
 * the network card working on dead pages. So every process that maps an arena reads this log, and
 * calls madvise on the holes, before it takes any new address from its view. Until then, pages that
 * it has registered stay pinned, so it does that in all its views. */
struct hole_log {
    _Atomic int64_t length; /* of the file */
    _Atomic int64_t count;
    struct {
        _Atomic int64_t offset, size;
    } holes[LOGGED_HOLES];
    _Alignas(64) _Atomic int64_t notice;
};

static int own_file = -1;
static struct map views; /* the newest, by process */
static struct view *_Atomic own;

void view_start(int file)
{
    own_file = file;
}

int view_own_file(void)
{
    return own_file;
}

char *view_own(void)
{
    const struct view *view = own;
    return view ? view->memory : NULL;
}

int view_open_file(int process)
{
    if (process == job.self)
        return own_file;
    if (handover_file(process) >= 0)
        return fcntl(handover_file(process), F_DUPFD_CLOEXEC, 0);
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
    int64_t size = ARENA_HUGE_PAGES;
    while (size < end)
        size *= 2;
    int file = view_open_file(process);
    void *memory = file < 0 ? MAP_FAILED : map_aligned(file, size);
    view_close_file(file);
    if (memory == MAP_FAILED) {
        error_describe(
            "cannot map %s of the shared memory of process %d on %s: %s. Raise ulimit -v "
            "and ulimit -n",
            log_size((double)size).text, process, host_name(), strerror(errno));
        return NULL;
    }
    if (process != job.self)
        madvise(memory, size, MADV_DONTDUMP);
    /* The mapping through which a page is first touched decides its size. */
    madvise(memory, ARENA_HUGE_PAGES, MADV_NOHUGEPAGE);
    madvise((char *)memory + ARENA_HUGE_PAGES, size - ARENA_HUGE_PAGES, MADV_HUGEPAGE);
    struct view *view = allocate_or_die(1, sizeof *view);
    *view = (struct view){memory, size, 0, map_find(&views, process)};
    view->holes_seen = view->older ? view->older->holes_seen : log_of(view)->count;
    map_put(&views, process, view);
    if (process == job.self)
        own = view;
    return view;
}

void view_deregister(void *memory, int64_t size)
{
    int64_t page = getpagesize(), start = round_up((intptr_t)memory, page);
    int64_t end = ((intptr_t)memory + size) / page * page;
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED);
}

static void forget_pages(const struct view *view, int64_t offset, int64_t size)
{
    for (; view && offset < view->size; view = view->older)
        view_deregister(view->memory + offset, smaller(size, view->size - offset));
}

static void catch_up(struct view *view)
{
    const struct hole_log *log = log_of(view);
    int64_t first = view->holes_seen;
    view->holes_seen = log->count;
    for (int64_t i = first; i < view->holes_seen && log->count - first < LOGGED_HOLES; i++)
        forget_pages(view, log->holes[i % LOGGED_HOLES].offset, log->holes[i % LOGGED_HOLES].size);
    if (log->count - first >= LOGGED_HOLES)
        forget_pages(view, 0, view->size);
}

void view_catch_up(void)
{
    for (size_t i = 0; i < views.capacity; i++) {
        struct view *view = views.entries[i].value;
        if (!view || view->holes_seen == log_of(view)->count)
            continue;
        catch_up(view);
        /* UCX only queues the pages, and looks at how many wait when it next hears of any. */
        view_deregister(view->memory, getpagesize());
    }
}

void *view_reach(int process, int64_t offset, int64_t size)
{
    struct view *view = process == job.self ? own : map_find(&views, process);
    if (!view || offset + size > view->size)
        view = add_view(process, offset + size);
    if (!view)
        return NULL;
    if (view->holes_seen != log_of(view)->count)
        catch_up(view);
    return view->memory + offset;
}

_Atomic int64_t *view_notice(int process)
{
    struct hole_log *log =
        job.processes[process].arena_fd < 0 ? NULL : view_reach(process, 0, sizeof *log);
    return log ? &log->notice : NULL;
}

void *view_reach_or_die(int process, int64_t offset, int64_t size)
{
    void *memory = view_reach(process, offset, size);
    if (!memory)
        log_fatal("cannot map the shared memory of rank %d. Raise ulimit -v and ulimit -n.",
                  job.processes[process].rank);
    return memory;
}

void view_extend(int64_t length)
{
    log_of(own)->length = length;
}

int64_t view_length(int process)
{
    /* A thread that forks asks without the global lock. */
    const struct hole_log *log =
        process == job.self && own ? log_of(own) : view_reach_or_die(process, 0, sizeof *log);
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

bool view_punch(int64_t offset, int64_t size)
{
    if (fallocate(own_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size) != 0)
        return false;
    struct hole_log *log = log_of(own);
    log->holes[log->count % LOGGED_HOLES].offset = offset;
    log->holes[log->count % LOGGED_HOLES].size = size;
    log->count++;
    catch_up(own);
    return true;
}

/* The MPI library intercepts mmap, and takes locks that may have been held at the fork. */
void view_make_private(int file, int64_t start, int64_t end)
{
    for (const struct view *view = own; view && start < view->size; view = view->older) {
        int64_t size = smaller(end, view->size) - start;
        if (size > 0 &&
            (file < 0 ||
             syscall(SYS_mmap, view->memory + start, size, (long)PROT_READ | PROT_WRITE,
                     (long)MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, (long)file, start) == -1))
            syscall(SYS_mprotect, view->memory + start, size, (long)PROT_NONE);
    }
}

void view_stop_in_child(void)
{
    close(own_file);
    own_file = -1;
}
