/* Allocated windows as objects: their handles, their communicators and their memory. */
#include "harness.h"

#include <dirent.h>
#include <stddef.h>

static void *attribute(MPI_Win win, int key)
{
    void *value;
    int found;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static void predefined_attributes(void)
{
    MPI_Win win;
    void *base = window_on(MPI_COMM_WORLD, 100 + rank, 3 + rank, &win);
    CHECK(attribute(win, MPI_WIN_BASE) == base);
    CHECK_EQUAL(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), 100 + rank);
    CHECK_EQUAL(*(int *)attribute(win, MPI_WIN_DISP_UNIT), 3 + rank);
    CHECK_EQUAL(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), MPI_WIN_FLAVOR_ALLOCATE);
    CHECK_EQUAL(*(int *)attribute(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
    MPI_Win_free(&win);
    CHECK(win == MPI_WIN_NULL);
}

static int record_delete(MPI_Win win, int key, void *value, void *deleted)
{
    (void)key;
    CHECK_EQUAL(*(long *)value, 77);
    *(MPI_Win *)deleted = win;
    return MPI_SUCCESS;
}

static void names_and_user_attributes(void)
{
    MPI_Win win, deleted = MPI_WIN_NULL;
    long *mine = window_of_longs(1, &win), value = 77;
    char name[MPI_MAX_OBJECT_NAME];
    int key, length;
    MPI_Win_get_name(win, name, &length);
    CHECK_EQUAL(length, 0);
    MPI_Win_set_name(win, "density");
    MPI_Win_get_name(win, name, &length);
    CHECK(strcmp(name, "density") == 0);

    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, record_delete, &key, &deleted);
    MPI_Win_set_attr(win, key, &value);
    CHECK(attribute(win, key) == &value);

    MPI_Win converted = converts_handles() ? MPI_Win_f2c(MPI_Win_c2f(win)) : win;
    MPI_Win_fence(0, converted);
    put_longs(&value, 1, next, 0, converted);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*mine, 77);
    MPI_Win_free(&win);
    CHECK(deleted == converted);
    MPI_Win_free_keyval(&key);
}

static void info_hints(void)
{
    MPI_Info info, used;
    MPI_Info_create(&info);
    MPI_Info_set(info, "accumulate_ordering", "none");
    MPI_Info_set(info, "same_size", "true");
    MPI_Info_set(info, "alloc_shm", "true");
    MPI_Info_set(info, "no_such_hint", "at all");

    MPI_Win win;
    long *mine;
    MPI_Win_allocate(sizeof *mine, sizeof *mine, info, MPI_COMM_WORLD, &mine, &win);
    count_window(MPI_COMM_WORLD);
    *mine = 10 + rank;
    CHECK_EQUAL(MPI_Win_set_info(win, info), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Win_get_info(win, &used), MPI_SUCCESS);
    MPI_Info_free(&used);
    MPI_Info_free(&info);
    MPI_Win_lock_all(0, win);
    settle(win);
    check_remote(1, next, 0, 10 + next, win);
    unlock_and_free(&win);
}

/* Frees the communicator as soon as the window exists, then uses each kind of epoch. */
static void exercise_on(MPI_Comm comm)
{
    int me, members, world_ranks[MAX_RANKS], relation;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &members);
    MPI_Allgather(&rank, 1, MPI_INT, world_ranks, 1, MPI_INT, comm);
    MPI_Win win;
    long *mine = window_on(comm, members * sizeof(long), sizeof(long), &win), mark = 1 + rank;
    if (comm != MPI_COMM_SELF)
        MPI_Comm_free(&comm);

    MPI_Group group, expected = group_of(members, world_ranks);
    MPI_Win_get_group(win, &group);
    MPI_Group_compare(group, expected, &relation);
    CHECK_EQUAL(relation, MPI_IDENT);

    MPI_Win_post(group, 0, win);
    MPI_Win_start(group, 0, win);
    for (int to = 0; to < members; to++)
        RMA(world_ranks[to], MPI_Put(&mark, 1, MPI_LONG, to, me, 1, MPI_LONG, win));
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, win);
    for (int to = 0; to < members; to++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, to, 0, win);
        RMA(world_ranks[to], MPI_Accumulate(&mark, 1, MPI_LONG, to, me, 1, MPI_LONG, MPI_SUM, win));
        MPI_Win_unlock(to, win);
    }
    MPI_Win_fence(0, win);
    for (int to = 0; to < members; to++)
        RMA(world_ranks[to], MPI_Accumulate(&mark, 1, MPI_LONG, to, me, 1, MPI_LONG, MPI_SUM, win));
    MPI_Win_fence(0, win);
    for (int from = 0; from < members; from++)
        CHECK_EQUAL(mine[from], 3 * (1 + world_ranks[from]));
    MPI_Group_free(&group);
    MPI_Group_free(&expected);
    MPI_Win_free(&win);
}

static void exercise_on_split(int colour, int key)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, colour, key, &comm);
    if (comm != MPI_COMM_NULL)
        exercise_on(comm);
}

static void sub_communicators(void)
{
    exercise_on(MPI_COMM_SELF);
    exercise_on_split(0, -rank);
    exercise_on_split(rank % 2, rank);
    exercise_on_split(rank / 2, -rank);
    exercise_on_split(rank == 0 ? MPI_UNDEFINED : 0, rank);
}

/* The library's own messages must not match a receive that the program has left open. */
static void user_messages_are_undisturbed(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Win win;
    int received;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    long *mine = window_of_longs(1, &win), one = 1;
    MPI_Group everyone;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    MPI_Win_post(everyone, 0, win);
    MPI_Win_start(everyone, 0, win);
    add_longs(&one, 1, next, 0, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Win_fence(0, win);
    add_longs(&one, 1, next, 0, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*mine, 2);
    MPI_Win_free(&win);
    MPI_Group_free(&everyone);

    MPI_Send(&rank, 1, MPI_INT, next, 99, MPI_COMM_WORLD);
    MPI_Wait(&request, &status);
    CHECK(received == previous && status.MPI_TAG == 99);
}

struct slot {
    MPI_Win win;
    long *mine, stamp;
    int longs;
};

static int longs_for(long stamp, int owner)
{
    /* The large sizes fill one 16 MiB block of the pool, or do not fit any. */
    static const int sizes[] = {1, 511,   512,         513, 9000,       MIB / 8,
                                3, 70000, 5 * MIB / 8, 100, 2 * MIB + 1};
    return sizes[(stamp + 4 * owner) % LENGTH(sizes)];
}

static void open_slot(struct slot *slot, long stamp)
{
    *slot = (struct slot){.stamp = stamp, .longs = longs_for(stamp, rank)};
    slot->mine = window_of_longs(slot->longs, &slot->win);
    CHECK_EQUAL((uintptr_t)slot->mine % _Alignof(max_align_t), 0);
    fill_longs(slot->mine, slot->longs, stamp);
    MPI_Win_lock_all(0, slot->win);
    settle(slot->win);
}

static void close_slot(struct slot *slot)
{
    describe("window %ld", slot->stamp);
    int last = longs_for(slot->stamp, next) - 1;
    CHECK_EQUAL(fetch_long(-1, MPI_REPLACE, next, last, slot->win), slot->stamp);
    settle(slot->win);
    CHECK_ALL(slot->mine, slot->longs - 1, slot->stamp);
    CHECK_EQUAL(slot->mine[slot->longs - 1], -1);
    unlock_and_free(&slot->win);
}

/* Memory that is handed out again belongs to one window only, for the ghost as for its owner. */
static void freed_in_any_order(void)
{
    struct slot slots[12];
    uint64_t state = 1;
    long stamp = 1;
    for (int i = 0; i < LENGTH(slots); i++)
        open_slot(&slots[i], stamp++);
    while (stamp < 45) {
        struct slot *slot = &slots[random_below(&state, LENGTH(slots))];
        close_slot(slot);
        open_slot(slot, stamp++);
    }
    for (int i = 0; i < LENGTH(slots); i++)
        close_slot(&slots[i]);
}

static int open_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

/* NWChem keeps hundreds of arrays, and many systems allow 1024 descriptors. */
static void many_at_once(void)
{
    enum { WINDOWS = 200 };
    MPI_Win wins[WINDOWS];
    long *words[WINDOWS];
    int descriptors = open_descriptors();
    for (int i = 0; i < WINDOWS; i++)
        words[i] = window_of_longs(1, &wins[i]);
    CHECK(open_descriptors() - descriptors < WINDOWS / 4);
    for (int i = 0; i < WINDOWS; i++) {
        MPI_Win_lock_all(0, wins[i]);
        fetch_long(i, MPI_SUM, next, 0, wins[i]);
        MPI_Win_unlock_all(wins[i]);
    }
    barrier();
    for (int i = 0; i < WINDOWS; i++) {
        CHECK_EQUAL(*words[i], i);
        MPI_Win_free(&wins[i]);
    }
}

/* A target that is already in MPI_Win_free must keep its memory until the origins get there. */
static void free_waits_for_origins(void)
{
    MPI_Win win;
    long *mine = window_of_longs(MIB, &win);
    fill_longs(mine, MIB, 10 + rank);
    barrier();
    for (int target = 1; rank == 0 && target < size; target++) {
        dawdle();
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
        check_remote(MIB, target, 0, 10 + target, win);
        MPI_Win_unlock(target, win);
    }
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(predefined_attributes),
                     CASE(names_and_user_attributes), CASE(info_hints), CASE(sub_communicators),
                     CASE(user_messages_are_undisturbed), CASE(freed_in_any_order),
                     CASE(many_at_once), CASE(free_waits_for_origins));
}
