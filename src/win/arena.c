#include "win/arena.h"

#include "node/base.h"
#include "node/error.h"
#include "node/identity.h"
#include "node/job.h"
#include "node/log.h"
#include "node/map.h"
#include "win/extents.h"
#include "win/headroom.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ARENA_SIZE (INT64_C(1) << 46)
#define FIRST_VIEW (64 * MIB)

/* Getting pages from the kernel and giving them back costs twenty times as much as filling them,
 * and Global Arrays makes and frees large temporaries all the time. So freed pages are kept, up to
 * this much or an eighth of the process's share of the host's memory. */
#define MOST_KEPT (256 * MIB)

/* Neighbours reserve at the same time, so each looks at the free memory again after a step. */
#define RESERVING_STEP (64 * MIB)

/* We map each arena from its start. One that outgrows its view gets another of twice the size or
 * more, and the old one stays, so no pointer ever moves and no neighbour needs telling. */
struct view {
    char *memory;
    int64_t size;
    struct view *older;
};

static int own_file = -1;
static struct extents vacant;
static struct extents kept; /* vacant, and with memory behind them */
static struct map views;    /* by process */

int arena_open(void)
{
    own_file = memfd_create("wraith", MFD_CLOEXEC);
    if (own_file >= 0)
        fchmod(own_file, S_IRUSR | S_IWUSR);
    extents_give(&vacant, 0, ARENA_SIZE);
    return own_file;
}

int64_t arena_page(void)
{
    return getpagesize();
}

static int open_file(int process)
{
    if (process == job.self)
        return own_file;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", job.processes[process].pid,
             job.processes[process].arena_fd);
    return open(path, O_RDWR | O_CLOEXEC);
}

static void close_file(int file)
{
    int error = errno;
    if (file >= 0 && file != own_file)
        close(file);
    errno = error;
}

bool arena_can_open(int process)
{
    int file = open_file(process);
    close_file(file);
    return file >= 0;
}

static struct view *add_view(int process, int64_t end)
{
    int64_t size = FIRST_VIEW;
    while (size < end)
        size *= 2;
    int file = open_file(process);
    void *memory =
        file < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close_file(file);
    if (memory == MAP_FAILED) {
        error_describe("cannot map %s of the shared memory of process %d on %s: %s",
                       log_size((double)size).text, process, identity_host_name(), strerror(errno));
        return NULL;
    }
    if (process != job.self)
        madvise(memory, size, MADV_DONTDUMP);
    if (size > FIRST_VIEW)
        madvise(memory, size, MADV_HUGEPAGE);
    struct view *view = allocate_or_die(1, sizeof *view);
    *view = (struct view){memory, size, map_find(&views, process)};
    map_put(&views, process, view);
    return view;
}

void *arena_reach(int process, int64_t offset, int64_t size)
{
    struct view *view = map_find(&views, process);
    if (!view || offset + size > view->size)
        view = add_view(process, offset + size);
    return view ? view->memory + offset : NULL;
}

int64_t arena_offset_of(const void *memory, int64_t size)
{
    for (const struct view *view = map_find(&views, job.self); view; view = view->older) {
        int64_t offset = (intptr_t)memory - (intptr_t)view->memory;
        if (offset >= 0 && offset < view->size && size <= view->size - offset)
            return offset;
    }
    return NOT_IN_ARENA;
}

static int refuse_for_shortage(int64_t size, int64_t available)
{
    return FAIL(MPI_ERR_NO_MEM,
                "cannot allocate %s on %s: %s of memory is free. Use more nodes or smaller arrays",
                log_size((double)size).text, identity_host_name(),
                log_size((double)available).text);
}

/* Sets `ready` if all the offsets have memory behind them already. */
static int take(int64_t size, int64_t *offset, bool *ready)
{
    int64_t whole_pages = round_up(smaller(size, ARENA_SIZE + 1), arena_page());
    *offset = extents_take(&vacant, whole_pages);
    if (*offset < 0)
        return refuse_for_shortage(size, headroom_of_memory());
    *ready = extents_remove(&kept, *offset, whole_pages) == whole_pages;
    return MPI_SUCCESS;
}

int arena_take(int64_t size, int64_t *offset)
{
    return take(size, offset, &(bool){false});
}

static void punch(int64_t offset, int64_t size)
{
    fallocate(own_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
}

/* From the top, since blocks are taken from the bottom. */
static void keep_at_most(int64_t most)
{
    while (kept.total > most) {
        struct extent top = kept.free[kept.count - 1];
        int64_t size = smaller(top.end - top.start, round_up(kept.total - most, arena_page()));
        extents_remove(&kept, top.end - size, size);
        punch(top.end - size, size);
    }
}

static int fill(int file, int64_t offset, int64_t size)
{
    /* The kernel would answer with a fatal signal. */
    if (offset + size > headroom_of_file())
        return FAIL(MPI_ERR_NO_MEM,
                    "cannot allocate %s on %s: shared memory counts against the limit of %s on "
                    "file size. Raise it with ulimit -f",
                    log_size((double)size).text, identity_host_name(),
                    log_size((double)headroom_of_file()).text);
    for (int64_t done = 0; done < size;) {
        int64_t step = smaller(size - done, RESERVING_STEP);
        int64_t available = size > MIB ? headroom_of_memory() : size;
        if (available < size - done && kept.total > 0)
            keep_at_most(0);
        else if (available < size - done)
            return refuse_for_shortage(size, available + done);
        else if (fallocate(file, 0, offset + done, step) == 0)
            done += step;
        else if (errno != EINTR)
            return FAIL(MPI_ERR_NO_MEM, "cannot allocate %s of shared memory on %s: %s",
                        log_size((double)size).text, identity_host_name(), strerror(errno));
    }
    return MPI_SUCCESS;
}

int arena_reserve(int process, int64_t offset, int64_t size)
{
    if (size == 0)
        return MPI_SUCCESS;
    int file = open_file(process);
    int error = fill(file, offset, size);
    close_file(file);
    if (error)
        return error;
    char *memory = arena_reach(process, offset, size);
    if (!memory)
        return MPI_ERR_NO_MEM;
#ifdef MADV_POPULATE_WRITE
    /* One call is several times as fast as a fault for each page. */
    int64_t slack = offset % arena_page();
    madvise(memory - slack, size + slack, MADV_POPULATE_WRITE);
#endif
    return MPI_SUCCESS;
}

int arena_allocate(int64_t size, int64_t *offset, void *memory)
{
    bool ready;
    int error = take(size, offset, &ready);
    if (error)
        return error;
    error = ready ? MPI_SUCCESS : arena_reserve(job.self, *offset, size);
    void *mapping = error ? NULL : arena_reach(job.self, *offset, size);
    if (!mapping) {
        arena_discard(*offset, size);
        return MPI_ERR_NO_MEM;
    }
    *(void **)memory = mapping;
    return MPI_SUCCESS;
}

void arena_discard(int64_t offset, int64_t size)
{
    size = round_up(size, arena_page());
    punch(offset, size);
    extents_give(&vacant, offset, size);
}

static int64_t most_kept(void)
{
    static int64_t most = -1;
    if (most < 0) {
        int64_t neighbours = 0;
        for (int i = 0; i < job.size; i++)
            neighbours += job.processes[i].machine == job.processes[job.self].machine;
        most = smaller(MOST_KEPT, headroom_of_memory() / 8 / larger(neighbours, 1));
    }
    return most;
}

void arena_free(int64_t offset, int64_t size)
{
    if (!job.active || size > most_kept()) {
        arena_discard(offset, size);
        return;
    }
    size = round_up(size, arena_page());
    extents_give(&vacant, offset, size);
    extents_give(&kept, offset, size);
    keep_at_most(most_kept());
}
