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

/* Small blocks come from the start of the file, whose pages are kept for the next block. Pages
 * beyond the pool go back to the kernel with their block. */
#define POOL_SIZE (64 * MIB)
#define LARGEST_POOLED (16 * MIB)
#define ARENA_SIZE (INT64_C(1) << 46)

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
static struct extents pool, rest;
static int64_t pool_reserved; /* all of the pool below this has memory */
static struct map views;      /* by process */

int arena_open(void)
{
    own_file = memfd_create("wraith", MFD_CLOEXEC);
    if (own_file >= 0)
        fchmod(own_file, S_IRUSR | S_IWUSR);
    extents_give(&pool, 0, POOL_SIZE);
    extents_give(&rest, POOL_SIZE, ARENA_SIZE - POOL_SIZE);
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
    int64_t size = POOL_SIZE;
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
    if (size > POOL_SIZE)
        madvise((char *)memory + POOL_SIZE, size - POOL_SIZE, MADV_HUGEPAGE);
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

int arena_take(int64_t size, int64_t *offset)
{
    *offset = -1;
    if (size <= LARGEST_POOLED)
        *offset = extents_take(&pool, round_up(size, arena_page()));
    if (*offset < 0 && size < ARENA_SIZE)
        *offset = extents_take(&rest, round_up(size, arena_page()));
    return *offset < 0 ? refuse_for_shortage(size, headroom_of_memory()) : MPI_SUCCESS;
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
        if (available < size - done)
            return refuse_for_shortage(size, available + done);
        if (fallocate(file, 0, offset + done, step) == 0)
            done += step;
        else if (errno != EINTR)
            return FAIL(MPI_ERR_NO_MEM, "cannot allocate %s of shared memory on %s: %s",
                        log_size((double)size).text, identity_host_name(), strerror(errno));
    }
    return MPI_SUCCESS;
}

int arena_reserve(int process, int64_t offset, int64_t size)
{
    bool own = process == job.self;
    if (size == 0 || (own && offset + size <= pool_reserved))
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
    if (own && offset <= pool_reserved && offset < POOL_SIZE)
        pool_reserved = round_up(offset + size, arena_page());
    return MPI_SUCCESS;
}

int arena_allocate(int64_t size, int64_t *offset, void *memory)
{
    int error = arena_take(size, offset);
    if (error)
        return error;
    error = arena_reserve(job.self, *offset, size);
    if (error)
        arena_free(*offset, size);
    else
        *(void **)memory = arena_reach(job.self, *offset, size);
    return error;
}

void arena_free(int64_t offset, int64_t size)
{
    size = round_up(size, arena_page());
    if (offset >= POOL_SIZE)
        fallocate(own_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size);
    extents_give(offset < POOL_SIZE ? &pool : &rest, offset, size);
}
