/* What a forked child sees of its parent's windows and MPI_Alloc_mem blocks. */
#include "blocks.h"

#include <pthread.h>
#include <sys/wait.h>

enum { SAW_WRONG = 77 };

static struct block blocks[4];
static int gate[2];

/* The child waits for finish(), and then exits with what `look` returns. */
static pid_t start(bool (*look)(void))
{
    CHECK_EQUAL(pipe(gate), 0);
    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        _exit(read(gate[0], &(char){0}, 1) == 0 && look() ? EXIT_SUCCESS : SAW_WRONG);
    }
    CHECK(child > 0);
    close(gate[0]);
    return child;
}

static bool succeeds(pid_t child)
{
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void finish(pid_t child)
{
    close(gate[1]);
    CHECK(succeeds(child));
}

/* The second half is untouched at the fork. */
static struct block half_filled(enum source source, MPI_Aint bytes)
{
    struct block block = get_block(source, bytes);
    fill_longs(block.longs, block.count / 2, 1);
    return block;
}

static bool is_half_filled(struct block block)
{
    return odd_one_out(block.longs, block.count / 2, 1) == 1 &&
           odd_one_out(block.longs + block.count / 2, block.count / 2, 0) == 0;
}

static bool sees_the_past_and_overwrites_it(void)
{
    bool right = true;
    for (int i = 0; i < LENGTH(blocks); i++) {
        right &= is_half_filled(blocks[i]);
        fill_longs(blocks[i].longs, blocks[i].count, 3);
    }
    return right;
}

/* The large block lies in a newer view than the others. */
static void a_child_has_a_snapshot(void)
{
    long two = 2;
    MPI_Win win;
    blocks[0] = half_filled(ALLOC_MEM, MIB);
    MPI_Win_create(blocks[0].longs, MIB, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    blocks[1] = half_filled(ALLOC_MEM, 16);
    blocks[2] = half_filled(ALLOC_MEM, 24 * KIB);
    blocks[3] = half_filled(ALLOC_MEM, 6 * MIB);
    pid_t child = start(sees_the_past_and_overwrites_it);
    MPI_Win_lock_all(0, win);
    settle(win);
    put_longs(&two, 1, next, 0, win);
    for (int i = 0; i < LENGTH(blocks); i++)
        fill_longs(blocks[i].longs + (i == 0), blocks[i].count - (i == 0), 2);
    settle(win);
    unlock_and_free(&win);
    finish(child);
    for (int i = 0; i < LENGTH(blocks); i++) {
        CHECK_ALL(blocks[i].longs, blocks[i].count, 2);
        free_block(blocks[i]);
    }
}

static bool sees_its_own_parent(void)
{
    return blocks[0].longs[0] == 3 && blocks[0].longs[1] == 1;
}

static bool forks_again(void)
{
    blocks[0].longs[0] = 3;
    pid_t grandchild = start(sees_its_own_parent);
    fill_longs(blocks[0].longs, blocks[0].count, 4);
    close(gate[1]);
    return succeeds(grandchild);
}

static void a_grandchild_has_one_too(void)
{
    blocks[0] = half_filled(ALLOC_MEM, MIB);
    pid_t child = start(forks_again);
    fill_longs(blocks[0].longs, blocks[0].count, 2);
    finish(child);
    free_block(blocks[0]);
}

static bool frees(void)
{
    free_block(blocks[0]);
    return true;
}

/* As a destructor does when the child exits. The block is too large to be kept. */
static void a_child_frees_only_its_copy(void)
{
    blocks[0] = get_block(ALLOC_MEM, 260 * MIB);
    *blocks[0].longs = 1;
    finish(start(frees));
    CHECK_EQUAL(*blocks[0].longs, 1);
    free_block(blocks[0]);
}

static bool has_few_pages(void)
{
    return resident_bytes(blocks[0]) <= 4L * MIB && resident_bytes(blocks[1]) == 0 &&
           *blocks[0].longs == 1;
}

static void only_pages_in_use_are_copied(void)
{
    blocks[0] = get_block(ALLOC_MEM, 512 * MIB);
    *blocks[0].longs = 1;
    blocks[1] = half_filled(ALLOC_MEM, 2 * MIB);
    free_block(blocks[1]);
    finish(start(has_few_pages));
    free_block(blocks[0]);
}

static bool answers(void)
{
    blocks[0].longs[1] = blocks[0].longs[0];
    return true;
}

/* The MPI libraries give a window private memory on a node where it has one rank. */
static void a_window_of_neighbours_stays_shared(void)
{
    const enum source sources[] = {WIN_ALLOCATE, WIN_ALLOCATE_SHARED};
    int members;
    MPI_Comm_size(this_node(), &members);
    for (int i = 0; i < LENGTH(sources); i++) {
        blocks[0] = get_block(sources[i], KIB);
        pid_t child = start(answers);
        blocks[0].longs[0] = 5;
        finish(child);
        CHECK_EQUAL(blocks[0].longs[1], members > 1 ? 5 : 0);
        free_block(blocks[0]);
    }
}

static bool sees_one(void)
{
    return *blocks[0].longs == 1;
}

static void a_guard_page_does_not_spoil_the_copy(void)
{
    blocks[0] = half_filled(ALLOC_MEM, MIB);
    char *guard = (char *)blocks[0].longs + 64 * KIB;
    CHECK_EQUAL(mprotect(guard, getpagesize(), PROT_NONE), 0);
    pid_t child = start(sees_one);
    *blocks[0].longs = 2;
    finish(child);
    mprotect(guard, getpagesize(), PROT_READ | PROT_WRITE);
    free_block(blocks[0]);
}

static long *stage;

static void mark_before(void)
{
    if (stage)
        *stage = 1;
}

static void mark_in_child(void)
{
    if (stage)
        *stage += 10;
}

static bool has_both_marks(void)
{
    return *stage == 11;
}

/* They are older than MPI_Init. */
static void the_programs_handlers_act_on_their_own_side(void)
{
    MPI_Alloc_mem(sizeof *stage, MPI_INFO_NULL, &stage);
    finish(start(has_both_marks));
    CHECK_EQUAL(*stage, 1);
    MPI_Free_mem(stage);
    stage = NULL;
}

static bool sees_the_past(void)
{
    return is_half_filled(blocks[0]);
}

static void *fork_often(void *done)
{
    for (int round = 0; round < 10; round++)
        finish(start(sees_the_past));
    *(atomic_bool *)done = true;
    return NULL;
}

/* At this thread level the library takes no lock for its other state. */
static void a_thread_forks_while_another_allocates(void)
{
    enum { SLOTS = 200 };
    struct block churned[SLOTS];
    atomic_bool done = false;
    pthread_t thread;
    uint64_t seed = 5;
    blocks[0] = half_filled(ALLOC_MEM, MIB);
    for (int i = 0; i < SLOTS; i++)
        churned[i] = get_block(ALLOC_MEM, 4 * KIB);
    pthread_create(&thread, NULL, fork_often, &done);
    while (!done) {
        struct block *block = &churned[random_below(&seed, SLOTS)];
        free_block(*block);
        *block = get_block(ALLOC_MEM, 1 + random_below(&seed, 20 * KIB));
    }
    pthread_join(thread, NULL);
    for (int i = 0; i < SLOTS; i++)
        free_block(churned[i]);
    free_block(blocks[0]);
}

static struct block filled(void)
{
    struct block block = get_block(ALLOC_MEM, numeric_argument() * MIB);
    fill_longs(block.longs, block.count, 1);
    barrier();
    return block;
}

/* The argument is each rank's part in MiB, for which a copy has no room. */
static void with_memory_full(void)
{
    struct block block = filled();
    pid_t child = fork();
    if (child == 0)
        _exit(execlp("true", "true", NULL));
    CHECK(succeeds(child));
    child = fork();
    if (child == 0)
        _exit(odd_one_out(block.longs, block.count, 1) != 1);
    block.longs[block.count - 1] = 2;
    CHECK(succeeds(child));
    free_block(block);
}

static bool is_content(void)
{
    return true;
}

static void with_memory_full_and_a_child_that_waits(void)
{
    blocks[0] = filled();
    finish(start(is_content));
    pid_t child = start(sees_one);
    *blocks[0].longs = 2;
    close(gate[1]);
    int status = 0;
    waitpid(child, &status, 0);
    CHECK(status != 0 && !(WIFEXITED(status) && WEXITSTATUS(status) == SAW_WRONG));
    free_block(blocks[0]);
}

int main(int argc, char **argv)
{
    pthread_atfork(mark_before, NULL, mark_in_child);
    return RUN_CASES(MPI_THREAD_FUNNELED, CASE(a_child_has_a_snapshot),
                     CASE(a_grandchild_has_one_too), CASE(a_child_frees_only_its_copy),
                     CASE(only_pages_in_use_are_copied), CASE(a_window_of_neighbours_stays_shared),
                     CASE(a_guard_page_does_not_spoil_the_copy),
                     CASE(the_programs_handlers_act_on_their_own_side),
                     CASE(a_thread_forks_while_another_allocates), CASE(with_memory_full),
                     CASE(with_memory_full_and_a_child_that_waits));
}
