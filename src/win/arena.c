#include "win/arena.h"

#include "node/base.h"
#include "node/error.h"
#include "node/identity.h"
#include "node/job.h"
#include "node/log.h"
#include "win/extents.h"
#include "win/headroom.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ARENA_SIZE (INT64_C(1) << 46)

/* Getting pages from the kernel and giving them back costs twenty times as much as filling them,
 * and Global Arrays makes and frees large temporaries all the time. So freed pages are kept, up to
 * this much or an eighth of the process's share of the host's memory. */
#define MOST_KEPT (256 * MIB)

static struct extents vacant;
static struct extents kept; /* vacant, and with memory behind them */

int arena_open(void)
{
    int file = headroom_of_file() < arena_page() ? -1 : memfd_create("wraith", MFD_CLOEXEC);
    if (file >= 0 && (fchmod(file, S_IRUSR | S_IWUSR) || fallocate(file, 0, 0, arena_page()))) {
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

/* From the top, since blocks are taken from the bottom. */
static void keep_at_most(int64_t most)
{
    while (kept.total > most) {
        struct extent top = kept.free[kept.count - 1];
        int64_t size = smaller(top.end - top.start, round_up(kept.total - most, arena_page()));
        extents_remove(&kept, top.end - size, size);
        view_punch(top.end - size, size);
    }
}

static int fill(int file, int64_t offset, int64_t size)
{
    /* The rest of the last page may be used later, and must lie within the file. */
    size = round_up(offset + size, arena_page()) - offset;
    /* The kernel would answer with a fatal signal. */
    if (offset + size > headroom_of_file())
        return FAIL(MPI_ERR_NO_MEM,
                    "cannot allocate %s on %s: shared memory counts against the limit of %s on "
                    "file size. Raise it with ulimit -f",
                    log_size((double)size).text, identity_host_name(),
                    log_size((double)headroom_of_file()).text);
    for (int64_t done = 0; done < size;) {
        int64_t step = smaller(size - done, HEADROOM_STEP);
        int64_t available = headroom_claim(step, size - done);
        bool fits = available >= size - done;
        int failure = fits && fallocate(file, 0, offset + done, step) != 0 ? errno : 0;
        headroom_release();
        if (!fits && kept.total > 0)
            keep_at_most(0);
        else if (!fits)
            return refuse_for_shortage(size, available + done);
        else if (!failure)
            done += step;
        else if (failure != EINTR)
            return FAIL(MPI_ERR_NO_MEM,
                        "cannot allocate %s of shared memory on %s: %s. Use more nodes or smaller "
                        "arrays",
                        log_size((double)size).text, identity_host_name(), strerror(failure));
    }
    return MPI_SUCCESS;
}

int arena_reserve(int process, int64_t offset, int64_t size)
{
    if (size == 0)
        return MPI_SUCCESS;
    int file = view_open_file(process);
    int error = fill(file, offset, size);
    view_close_file(file);
    if (error)
        return error;
    char *memory = view_reach(process, offset, size);
    if (!memory)
        return MPI_ERR_NO_MEM;
    view_extend(process, round_up(offset + size, arena_page()));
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
    void *mapping = error ? NULL : view_reach(job.self, *offset, size);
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
    view_punch(offset, size);
    extents_give(&vacant, offset, size);
}

static int64_t most_kept(void)
{
    static int64_t most = -1;
    if (most < 0)
        most = smaller(MOST_KEPT, headroom_of_memory() / 8 / job.host_size);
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
