/* Whoever touches a rank's page first, the rank's own NUMA policy places it. */
#include "blocks.h"

#include <linux/mempolicy.h>
#include <sys/syscall.h>

/* Even ranks are bound to a core, and odd ones interleave their memory. */
static int mode_of(int member)
{
    return member % 2 ? MPOL_INTERLEAVE : MPOL_PREFERRED;
}

static void take_policy(void)
{
    unsigned cpu, node;
    cpu_set_t one;
    CHECK_EQUAL(syscall(SYS_getcpu, &cpu, &node, NULL), 0);
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK_EQUAL(sched_setaffinity(0, sizeof one, &one), 0);
    if (mode_of(rank) == MPOL_INTERLEAVE)
        CHECK_EQUAL(syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, &(long){1L << node}, 64L), 0);
}

static int mode_at(const void *memory)
{
    int mode = -1;
    CHECK_EQUAL(syscall(SYS_get_mempolicy, &mode, NULL, 0L, memory, (long)MPOL_F_ADDR), 0);
    return mode;
}

/* The last block takes the place of both parts of the shared one. */
static void neighbours_follow_the_owner(void)
{
    take_policy();
    for (int i = 0; i < 4; i++) {
        long *theirs;
        struct block block = get_block(i % 2 ? WIN_ALLOCATE_SHARED : WIN_ALLOCATE, MIB);
        MPI_Win_shared_query(block.win, next, &(MPI_Aint){0}, &(int){0}, &theirs);
        CHECK_EQUAL(mode_at(theirs), mode_of(next));
        CHECK_EQUAL(mode_at(theirs + block.count - 1), mode_of(next));
        free_block(block);
    }
    struct block block = get_block(ALLOC_MEM, 2 * MIB);
    CHECK_EQUAL(mode_at(block.longs + block.count - 1), mode_of(rank));
    free_block(block);
}

int main(int argc, char **argv)
{
    if (argc == 1)
        return syscall(SYS_get_mempolicy, NULL, NULL, 0L, NULL, 0L) != 0;
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(neighbours_follow_the_owner));
}
