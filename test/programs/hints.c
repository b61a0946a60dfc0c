/* Info keys, the layouts of shared windows, and MPI_Alloc_mem. */
#include "harness.h"

/* Takes keys and values in turn. */
#define INFO(...) info_of((const char *[]){__VA_ARGS__, NULL})

static MPI_Info info_of(const char **words)
{
    MPI_Info info;
    MPI_Info_create(&info);
    for (; *words; words += 2)
        MPI_Info_set(info, words[0], words[1]);
    return info;
}

static const char *hint_of(MPI_Win win, const char *key)
{
    MPI_Info used;
    static char value[100];
    *value = '\0';
    int found;
    MPI_Win_get_info(win, &used);
#if MPI_VERSION >= 4
    MPI_Info_get_string(used, key, &(int){sizeof value}, value, &found);
#else
    MPI_Info_get(used, key, sizeof value - 1, value, &found);
#endif
    MPI_Info_free(&used);
    return value;
}

static void check_hint(MPI_Win win, const char *key, const char *expected)
{
    const char *value = hint_of(win, key);
    describe("%s is '%s', not '%s'", key, value, expected);
    CHECK(strcmp(value, expected) == 0);
    describe("%s", "");
}

static void set_info(MPI_Win win, MPI_Info info)
{
    CHECK_EQUAL(MPI_Win_set_info(win, info), MPI_SUCCESS);
    MPI_Info_free(&info);
}

static MPI_Win window_with(MPI_Info info, int flavour, MPI_Aint bytes, void *base)
{
    static long memory;
    MPI_Win win;
    if (flavour == MPI_WIN_FLAVOR_ALLOCATE)
        MPI_Win_allocate(bytes, 1, info, MPI_COMM_WORLD, base, &win);
    else if (flavour == MPI_WIN_FLAVOR_SHARED)
        MPI_Win_allocate_shared(bytes, 1, info, MPI_COMM_WORLD, base, &win);
    else if (flavour == MPI_WIN_FLAVOR_CREATE)
        MPI_Win_create(&memory, sizeof memory, 1, info, MPI_COMM_WORLD, &win);
    else
        MPI_Win_create_dynamic(info, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    MPI_Info_free(&info);
    return win;
}

static void use_and_free(MPI_Win win, long *mine)
{
    *mine = 10 + rank;
    MPI_Win_lock_all(0, win);
    settle(win);
    CHECK_EQUAL(fetch_long(1, MPI_SUM, next, 0, win), 10 + next);
    settle(win);
    CHECK_EQUAL(*mine, 11 + rank);
    unlock_and_free(&win);
}

static void standard_keys(void)
{
    static const struct {
        const char *key, *initial, *other;
    } hints[] = {
        {"accumulate_ordering", "rar,raw,war,waw", "none"},
        {"accumulate_ordering", "rar,raw,war,waw", "rar,waw"},
        {"accumulate_ops", "same_op_no_op", "same_op"},
        {"no_locks", "false", "true"},
        {"same_size", "false", "true"},
        {"same_disp_unit", "false", "true"},
        {"mpi_accumulate_granularity", "0", "8"},
    };
    const int flavours[] = {MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_DYNAMIC};
    for (int i = 0; i < LENGTH(hints) * LENGTH(flavours); i++) {
        int hint = i / LENGTH(flavours);
        const char *key = hints[hint].key;
        long *mine;
        MPI_Win win = window_with(INFO(key, hints[hint].other), flavours[i % LENGTH(flavours)],
                                  sizeof *mine, &mine);
        for (int j = 0; j < LENGTH(hints); j++)
            check_hint(win, hints[j].key,
                       strcmp(hints[j].key, key) == 0 ? hints[hint].other : hints[j].initial);
        set_info(win, INFO("no_such_hint", "at all"));
        check_hint(win, key, hints[hint].other);
        set_info(win, INFO(key, hints[hint].initial));
        check_hint(win, key, hints[hint].initial);
        set_info(win, INFO(key, hints[hint].other));
        check_hint(win, key, hints[hint].other);
        MPI_Win_free(&win);
    }
}

static void priority_key(void)
{
    long *mine;
    MPI_Win win = window_with(INFO("wraith_priority", "urgent"), MPI_WIN_FLAVOR_ALLOCATE,
                              sizeof *mine, &mine);
    check_hint(win, "wraith_priority", "urgent");
    set_info(win, INFO("wraith_priority", "whenever"));
    check_hint(win, "wraith_priority", "urgent");
    set_info(win, INFO("wraith_priority", "normal"));
    check_hint(win, "wraith_priority", "normal");
    use_and_free(win, mine);
}

static void other_keys(void)
{
    long *mine;
    MPI_Win win = window_with(INFO("mpi_accumulate_granularity", "8", "epochs_used", "lockall|pscw",
                                   "async_config", "on"),
                              MPI_WIN_FLAVOR_ALLOCATE, sizeof *mine, &mine);
    check_hint(win, "mpi_accumulate_granularity", "8");
    check_hint(win, "epochs_used", "lockall|pscw");
    set_info(win, INFO("epochs_used", "lockall", "async_config", "off"));
    check_hint(win, "epochs_used", "lockall");
    check_hint(win, "async_config", "on");
    use_and_free(win, mine);
}

static void senseless_values(void)
{
    long *mine;
    MPI_Win win = window_with(INFO("accumulate_ops", "some", "accumulate_ordering", "rar,wow",
                                   "mpi_minimum_memory_alignment", "24"),
                              MPI_WIN_FLAVOR_ALLOCATE, sizeof *mine, &mine);
    check_hint(win, "accumulate_ops", "same_op_no_op");
    check_hint(win, "accumulate_ordering", "rar,raw,war,waw");
    /* Intel MPI shows its own default, which is 1. */
    CHECK(strtol(hint_of(win, "mpi_minimum_memory_alignment"), NULL, 10) <= 1);
    set_info(win, INFO("accumulate_ordering", "sideways"));
    check_hint(win, "accumulate_ordering", "rar,raw,war,waw");

    /* Whatever the MPI library can do, a served window takes no memory of a GPU. */
    set_info(win, INFO("mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem"));
    set_info(win, INFO("mpi_assert_memory_alloc_kinds", "system,cuda:device",
                       "mpi_memory_alloc_kinds", "cuda"));
    check_hint(win, "mpi_assert_memory_alloc_kinds", "system,mpi:alloc_mem");
    check_hint(win, "mpi_memory_alloc_kinds", "mpi,system");
    use_and_free(win, mine);
}

/* An allocated window may be asked too. Needs two nodes of two ranks, and rank 0 has no part. */
static void first_part_of_the_node(void)
{
    long *mine, *first;
    MPI_Aint bytes;
    int unit, owner = rank < 2 ? 1 : 2;
    MPI_Win win;
    MPI_Win_allocate(rank * sizeof *mine, 1 + rank, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    count_window(MPI_COMM_WORLD);
    fill_longs(mine, rank, 10 + rank);
    MPI_Win_fence(0, win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
    CHECK_EQUAL(bytes, owner * sizeof *mine);
    CHECK_EQUAL(unit, 1 + owner);
    CHECK_ALL(first, owner, 10 + owner);
    MPI_Win_shared_query(win, 3 - owner, &bytes, &unit, &first);
    CHECK_EQUAL(bytes, 0);
    MPI_Win_free(&win);
}

/* Rank 0's part is private, so only rank 0 can load from it. */
static void shared_query_skips_a_private_part(void)
{
    long word = 10, *mine = &word, *first;
    MPI_Aint bytes;
    int unit;
    MPI_Win win;
    if (rank > 0)
        MPI_Alloc_mem(sizeof word, MPI_INFO_NULL, &mine);
    *mine = 10 + rank;
    MPI_Win_create(mine, sizeof word, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    MPI_Win_fence(0, win);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
    CHECK_EQUAL(bytes, sizeof word);
    CHECK_EQUAL(*first, rank == 0 ? 10 : 11);
    MPI_Win_free(&win);
    if (rank > 0)
        MPI_Free_mem(mine);
}

static MPI_Info aligned_to(long alignment)
{
    char text[24];
    snprintf(text, sizeof text, "%ld", alignment);
    describe("alignment %s", text);
    return INFO("mpi_minimum_memory_alignment", text);
}

static const long alignments[] = {16, 256, 4 * KIB, 64 * KIB, 2 * MIB};

static void aligned_memory(void)
{
    for (int i = 0; i < LENGTH(alignments); i++) {
        long *mine, *blocks[3];
        MPI_Win win =
            window_with(aligned_to(alignments[i]), MPI_WIN_FLAVOR_ALLOCATE, sizeof *mine, &mine);
        CHECK_EQUAL((intptr_t)mine % alignments[i], 0);
        use_and_free(win, mine);

        MPI_Info info = aligned_to(alignments[i]);
        for (int j = 0; j < LENGTH(blocks); j++) {
            MPI_Alloc_mem(sizeof(long) << 6 * j, info, &blocks[j]);
            CHECK_EQUAL((intptr_t)blocks[j] % alignments[i], 0);
            fill_longs(blocks[j], 1 << 6 * j, j);
        }
        for (int j = 0; j < LENGTH(blocks); j++) {
            CHECK_ALL(blocks[j], 1 << 6 * j, j);
            CHECK_EQUAL(MPI_Free_mem(blocks[j]), MPI_SUCCESS);
        }
        MPI_Info_free(&info);
    }
}

static long resident_bytes(void)
{
    char text[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof text, file));
    fclose(file);
    return strtol(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* A page or a mapping for each block would take 400 MB, or more mappings than Linux allows. */
static void many_small_blocks(void)
{
    enum { BLOCKS = 100000, BYTES_EACH = 300 };
    static long *blocks[BLOCKS];
    long before = resident_bytes();
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < BLOCKS; i++) {
            CHECK_EQUAL(MPI_Alloc_mem((1 + i % 12) * sizeof(long), MPI_INFO_NULL, &blocks[i]), 0);
            fill_longs(blocks[i], 1 + i % 12, i);
        }
        MPI_Win win;
        MPI_Win_create(blocks[BLOCKS / 2], sizeof(long), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        count_window(MPI_COMM_WORLD);
        use_and_free(win, blocks[BLOCKS / 2]);
        *blocks[BLOCKS / 2] = BLOCKS / 2;
        for (int i = 0; i < BLOCKS; i++) {
            CHECK_ALL(blocks[i], 1 + i % 12, i);
            CHECK_EQUAL(MPI_Free_mem(blocks[i]), MPI_SUCCESS);
        }
    }
    long growth = resident_bytes() - before;
    describe("%ld bytes more are resident", growth);
    CHECK(growth < BLOCKS * BYTES_EACH);
}

/* The cases from here on need a world on one node. Rank 0 has no part in their windows. */

static MPI_Aint part_size(int owner)
{
    return owner * 1000;
}

static char *part_of(MPI_Win win, int owner)
{
    MPI_Aint bytes;
    int unit;
    char *part;
    CHECK_EQUAL(MPI_Win_shared_query(win, owner, &bytes, &unit, &part), MPI_SUCCESS);
    CHECK(bytes == part_size(owner == MPI_PROC_NULL ? 1 : owner) && unit == 1);
    return part;
}

/* Stores, loads and RMA calls all reach the same bytes. */
static void share_and_free(MPI_Win win, char *mine)
{
    CHECK(rank == 0 || part_of(win, rank) == mine);
    CHECK(part_of(win, MPI_PROC_NULL) == part_of(win, 1));
    MPI_Win_lock_all(0, win);
    if (next > 0)
        memset(part_of(win, next), next, part_size(next));
    settle(win);
    for (int owner = 1; owner < size; owner++) {
        char *part = part_of(win, owner), last;
        RMA(owner, MPI_Get(&last, 1, MPI_CHAR, owner, part_size(owner) - 1, 1, MPI_CHAR, win));
        MPI_Win_flush(owner, win);
        CHECK(last == owner && *part == owner && part[part_size(owner) - 1] == owner);
    }
    unlock_and_free(&win);
}

static void shared_contiguous(void)
{
    char *mine;
    MPI_Win win = window_with(INFO("alloc_shared_noncontig", "false"), MPI_WIN_FLAVOR_SHARED,
                              part_size(rank), &mine);
    check_hint(win, "alloc_shared_noncontig", "false");
    for (int owner = 2; owner < size; owner++)
        CHECK(part_of(win, owner) == part_of(win, owner - 1) + part_size(owner - 1));
    share_and_free(win, mine);
}

static void shared_apart(void)
{
    char *mine;
    MPI_Win win = window_with(INFO("alloc_shared_noncontig", "true"), MPI_WIN_FLAVOR_SHARED,
                              part_size(rank), &mine);
    set_info(win, INFO("alloc_shared_noncontig", "false"));
    check_hint(win, "alloc_shared_noncontig", "false");
    for (int owner = 1; owner < size; owner++)
        CHECK_EQUAL((intptr_t)part_of(win, owner) % sysconf(_SC_PAGESIZE), 0);
    share_and_free(win, mine);
}

/* In a contiguous window, only the first part can be aligned. */
static void shared_aligned(void)
{
    for (int i = 0; i < 2 * LENGTH(alignments); i++) {
        char *mine;
        bool apart = i % 2;
        MPI_Info info = aligned_to(alignments[i / 2]);
        MPI_Info_set(info, "alloc_shared_noncontig", apart ? "true" : "false");
        MPI_Win win = window_with(info, MPI_WIN_FLAVOR_SHARED, part_size(rank), &mine);
        if (rank == 1 || (rank > 1 && apart))
            CHECK_EQUAL((intptr_t)mine % alignments[i / 2], 0);
        share_and_free(win, mine);
    }
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(standard_keys), CASE(priority_key), CASE(other_keys),
                     CASE(senseless_values), CASE(aligned_memory), CASE(many_small_blocks),
                     CASE(first_part_of_the_node), CASE(shared_query_skips_a_private_part),
                     CASE(shared_contiguous), CASE(shared_apart), CASE(shared_aligned));
}
