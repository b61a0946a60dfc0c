/* What a new block holds, what it costs, and what becomes of it when it is freed. */
#include "blocks.h"
#include "usage.h"

/* A touch may commit a huge page at each end of what it covers. */
enum { HUGE_ENDS = 4 * MIB };

static long arena_bytes(void)
{
    return usage_of(getpid()).arena_bytes;
}

/* Rounds dirty all of a block, or scattered words, so that the next finds some pages missing. */
static void blocks_start_zeroed(void)
{
    static const long sizes[] = {8, 2 * KIB, 5000, 100 * KIB, MIB + 8, 5 * MIB};
    static const long strides[] = {7 * 512 + 1, 1, 40000, 1};
    for (enum source source = 0; source < SOURCES; source++) {
        for (int i = 0; i < LENGTH(sizes) * LENGTH(strides); i++) {
            struct block block = get_block(source, sizes[i / LENGTH(strides)]);
            long stride = strides[i % LENGTH(strides)];
            if (source == WIN_ALLOCATE) {
                MPI_Win_lock_all(0, block.win);
                check_remote(1, next, block.count - 1, 0, block.win);
                MPI_Win_unlock_all(block.win);
                barrier();
            }
            if (stride == 1)
                CHECK_ALL(block.longs, block.count, 0);
            for (long at = block.count - 1; at >= 0; at -= stride)
                block.longs[at] = -1;
            free_block(block);
        }
    }
}

/* Only the origin or a ghost has ever mapped the dirty page. */
static void what_others_wrote_is_cleared(void)
{
    for (int round = 0; round < 2; round++) {
        struct block block = get_block(WIN_ALLOCATE, 8 * MIB);
        MPI_Win_lock_all(0, block.win);
        CHECK_EQUAL(fetch_long(77, MPI_REPLACE, next, block.count / 2, block.win), 0);
        unlock_and_free(&block.win);
    }
}

/* The smaller size is kept when it is freed, and so is reused. */
static void untouched_memory_is_not_committed(void)
{
    static const long sizes[] = {48L * MIB, 48L * MIB, 512L * MIB};
    for (enum source source = 0; source < SOURCES; source++) {
        for (int i = 0; i < LENGTH(sizes); i++) {
            long before = arena_bytes();
            struct block block = get_block(source, sizes[i]);
            memset(block.longs + block.count / 2, 1, MIB);
            barrier();
            CHECK(arena_bytes() - before <= size * (MIB + HUGE_ENDS));
            free_block(block);
        }
    }
}

/* Otherwise each reuse would search all the pages of the dense block for old data. */
static void a_sparse_block_sheds_inherited_pages(void)
{
    struct block block = get_block(ALLOC_MEM, 16 * MIB);
    fill_longs(block.longs, block.count, 1);
    for (int round = 0; round < 40; round++) {
        free_block(block);
        block = get_block(ALLOC_MEM, 16 * MIB);
        CHECK_EQUAL(block.longs[0]++, 0);
    }
    CHECK(resident_bytes(block) <= HUGE_ENDS);
    CHECK_ALL(block.longs + 1, block.count - 1, 0);
    free_block(block);
}

/* Each round reads the far end of the block that took the place of the last. */
static void large_windows_go_back_to_the_kernel(void)
{
    enum { TAIL = MIB };
    for (long round = 1; round <= 2; round++) {
        struct block block = get_block(WIN_ALLOCATE, 260 * MIB);
        fill_longs(block.longs + block.count - TAIL, TAIL, round);
        CHECK(resident_bytes(block) >= TAIL * (long)sizeof(long));
        MPI_Win_lock_all(0, block.win);
        settle(block.win);
        check_remote(4096, next, block.count - 4096, round, block.win);
        unlock_and_free(&block.win);
        CHECK_EQUAL(resident_bytes(block), 0);
    }
}

/* The memory of one size of small block serves the next. */
static void slabs_go_back(void)
{
    enum { TOTAL = 2 * MIB };
    static struct block blocks[TOTAL / 64];
    long before = arena_bytes();
    for (int bytes = 64; bytes <= 4 * KIB; bytes *= 2) {
        for (int i = 0; i < TOTAL / bytes; i++)
            *(blocks[i] = get_block(ALLOC_MEM, bytes)).longs = 1;
        for (int i = 0; i < TOTAL / bytes; i++)
            free_block(blocks[i]);
    }
    CHECK(arena_bytes() - before < 2L * TOTAL);
}

/* A block that overlapped another, or was cleared too widely, would spoil its mark. */
static void random_blocks_keep_apart(void)
{
    enum { SLOTS = 500, STEPS = 6000 };
    static struct block blocks[SLOTS];
    uint64_t seed = 13 + rank;
    for (int step = 0; step < STEPS + SLOTS; step++) {
        int slot = step < STEPS ? random_below(&seed, SLOTS) : step - STEPS;
        struct block *block = &blocks[slot];
        if (block->longs) {
            CHECK_ALL(block->longs, block->count, slot + 1);
            free_block(*block);
        }
        if (step >= STEPS)
            continue;
        *block = get_block(ALLOC_MEM, 8 + 8L * random_below(&seed, 1 << random_below(&seed, 16)));
        CHECK_ALL(block->longs, block->count, 0);
        fill_longs(block->longs, block->count, slot + 1);
    }
}

static bool has_flag(const void *memory, const char *flag)
{
    bool inside = false, found = false;
    FILE *file = open_in_proc(getpid(), "smaps");
    for (char line[512], *rest; fgets(line, sizeof line, file);) {
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            inside = start <= (uintptr_t)memory && (uintptr_t)memory < strtoul(rest + 1, NULL, 16);
        found |= inside && strstr(line, "VmFlags:") && strstr(line, flag);
    }
    fclose(file);
    return found;
}

static void only_large_blocks_ask_for_huge_pages(void)
{
    bool offered = access("/sys/kernel/mm/transparent_hugepage", F_OK) == 0;
    for (enum source source = 0; source < SOURCES; source++) {
        struct block large = get_block(source, 8 * MIB), small = get_block(source, 64 * KIB);
        CHECK_EQUAL(has_flag(large.longs, " hg"), offered);
        CHECK_EQUAL(has_flag(small.longs, " nh"), offered);
        free_block(small);
        free_block(large);
    }
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(slabs_go_back), CASE(blocks_start_zeroed),
                     CASE(what_others_wrote_is_cleared), CASE(untouched_memory_is_not_committed),
                     CASE(a_sparse_block_sheds_inherited_pages),
                     CASE(large_windows_go_back_to_the_kernel), CASE(random_blocks_keep_apart),
                     CASE(only_large_blocks_ask_for_huge_pages));
}
