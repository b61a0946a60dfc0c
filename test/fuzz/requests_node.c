#include "requests_node.h"
#include "util/base.h"

#include "memory/arena.h"
#include "target/attachment.h"
#include "target/stripes.h"

#include <assert.h>
#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* The sanitizer guards a fence against our own stores, and its pattern against the kernel's. */
enum { FENCE = 256, PATTERN = 0x5a, BYTES = 2000, COUNTERS = 4 };
#define LARGE_BYTES (MIB + 64 * KIB)

int64_t controls[WINDOWS + 1], starts[WINDOWS + 1];

static struct control *blocks[WINDOWS + 1];
static struct window small_window;
static struct span attached;

static struct plot {
    unsigned char *memory;
    int64_t size;
} plots[8];
static int plot_count;

static struct span make_plot(int64_t size, bool in_arena)
{
    unsigned char *room = in_arena ? NULL : calloc(size + FENCE + FENCE, 1);
    assert(room || !arena_allocate(size + FENCE + FENCE, &(int64_t){0}, &room));
    unsigned char *fences[] = {room, room + FENCE + size}, *memory = room + FENCE;
    for (size_t i = 0; i < COUNT_OF(fences); i++) {
        memset(fences[i], PATTERN, FENCE);
        if (in_arena)
            ASAN_POISON_MEMORY_REGION(fences[i], FENCE);
    }
    /* A ghost may read the first word of any page, to see whether it is a control page. */
    ASAN_UNPOISON_MEMORY_REGION(room, sizeof(uint64_t));
    plots[plot_count++] = (struct plot){memory, size};
    return (struct span){(intptr_t)memory, size, view_offset_of(memory, size)};
}

static void make_window(int which, struct span memory)
{
    assert(!arena_allocate(CONTROL_SIZE, &controls[which], &blocks[which]));
    struct control *control = blocks[which];
    control->seal = which == FREED ? 0 : control_seal(controls[which]);
    control->memory = memory;
    assert(!stripes_locate(&control->stripes));
    control->holder = which == PRIVATE ? HOLDER : TARGET;
    control->dynamic = which == DYNAMIC;
    control->counter_count = COUNTERS;
    control->counters = make_plot(COUNTERS * sizeof(int64_t), true).offset;
    /* The counters may rise when nothing is written, so the digest leaves them out. */
    plot_count--;
}

/* Two attachments that touch, and one of private memory. */
static void attach_memory(void)
{
    struct control *control = blocks[DYNAMIC];
    const char *first = (const char *)make_plot(BYTES, true).address;
    control->lists_attachments = true;
    attached = make_plot(BYTES, false);
    assert(!attachment_add(control, first, BYTES / 2));
    assert(!attachment_add(control, first + BYTES / 2, BYTES / 2));
    assert(!attachment_add(control, (void *)attached.address, BYTES));
    starts[DYNAMIC] = (intptr_t)first;
}

/* A dynamic window may touch whatever its rank has, so here that has no other private memory. */
static ssize_t cross(long call, pid_t pid, const struct iovec *near, const struct iovec *far,
                     unsigned long count)
{
    for (unsigned long i = 0; pid == getpid() && i < count; i++) {
        uint64_t offset = (uintptr_t)far[i].iov_base - attached.address;
        if (offset > BYTES || far[i].iov_len > BYTES - offset) {
            errno = EFAULT;
            return -1;
        }
    }
    return syscall(call, getpid(), near, 1UL, far, count, 0UL);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for replacements. */
ssize_t __wrap_process_vm_readv(pid_t pid, const struct iovec *near, unsigned long one,
                                const struct iovec *far, unsigned long count, unsigned long flags)
{
    return cross(SYS_process_vm_readv, pid, near, far, count);
}

ssize_t __wrap_process_vm_writev(pid_t pid, const struct iovec *near, unsigned long one,
                                 const struct iovec *far, unsigned long count, unsigned long flags)
{
    return cross(SYS_process_vm_writev, pid, near, far, count);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void describe_small_window(void)
{
    static int processes[] = {ORIGIN, TARGET, SECOND_ORIGIN}, near[] = {1};
    static struct rank_map rank_map = {
        .size = NODES, .processes = processes, .near_count = 1, .near_ranks = near};
    static unsigned char rows[sizeof(uint64_t)];
    small_window = (struct window){.rank_map = &rank_map,
                                   .rank = 1,
                                   .size = NODES,
                                   .control = blocks[SMALL],
                                   .target_table.rows = rows};
    small_window.target_table.columns[COLUMN_CONTROL].least = controls[SMALL] / CONTROL_SIZE;
}

void node_start(void)
{
    static struct process processes[PROCESSES] = {
        [TARGET] = {.node = 0, .rank = 0, .ghost = GHOST},
        [GHOST] = {.node = 0, .rank = NO_PROCESS, .index = 1},
        [ORIGIN] = {.node = 1, .rank = 1, .ghost = OTHER_GHOST},
        [SECOND_ORIGIN] = {.node = 2, .rank = 2, .ghost = OTHER_GHOST},
        [OTHER_GHOST] = {.node = 1, .rank = NO_PROCESS, .index = 1},
        [HOLDER] = {.node = 2, .pid = -1},
    };
    job = (struct job){.active = true, .size = PROCESSES, .nodes = NODES, .host_size = 1};
    job.processes = processes;
    processes[TARGET].pid = getpid();
    processes[TARGET].arena_fd = arena_open();
    make_window(LARGE, make_plot(LARGE_BYTES, true));
    make_window(SMALL, make_plot(BYTES, true));
    make_window(PRIVATE, make_plot(BYTES, false));
    make_window(DYNAMIC, (struct span){.offset = NOT_IN_ARENA});
    make_window(FREED, blocks[SMALL]->memory);
    attach_memory();
    describe_small_window();
    job.self = GHOST;
}

int64_t node_join(struct coll_args args)
{
    job.self = TARGET;
    struct coll_entry entry = {.args = args, .length = args.bytes, .stride = args.bytes};
    entry.count = args.reduces ? 1 : NODES;
    assert(node_coll_make_room(&small_window, entry.count * args.bytes));
    node_coll_join(&small_window, entry);
    job.self = GHOST;
    return small_window.rounds - 1;
}

void node_reset(void)
{
    blocks[SMALL]->coll_state.finished = small_window.rounds;
    for (int i = 0; i < WINDOWS; i++)
        memset(&blocks[i]->win_lock, 0, sizeof blocks[i]->win_lock);
}

__attribute__((no_sanitize("address", "coverage"))) void node_check_fences(void)
{
    for (const struct plot *plot = plots; plot < plots + plot_count; plot++)
        for (int i = 0; i < FENCE; i++)
            assert(plot->memory[-1 - i] == PATTERN && plot->memory[plot->size + i] == PATTERN);
}

__attribute__((no_sanitize("address", "undefined", "coverage"))) uint64_t node_digest(void)
{
    uint64_t digest = 0;
    for (const struct plot *plot = plots + 1; plot < plots + plot_count; plot++)
        for (int64_t i = 0; i < plot->size / 8; i++)
            digest = digest * 31 + ((const uint64_t *)(const void *)plot->memory)[i];
    return digest;
}
