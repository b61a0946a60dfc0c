/* Buffers, random numbers, datatypes and groups to test with. */
#ifndef DATA_H
#define DATA_H

#include "checks.h"

#include <sys/mman.h>

static inline void *allocate(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    if (memory)
        return memory;
    CHECK(!"out of memory");
    abort();
}

/* SplitMix64: the same sequence on every machine. */
static inline uint64_t random_next(uint64_t *state)
{
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline int random_below(uint64_t *state, int limit)
{
    return (int)(random_next(state) % limit);
}

static inline void fill_random(void *memory, size_t bytes, uint64_t seed)
{
    char *cursor = memory;
    uint64_t word = random_next(&seed);
    for (; bytes >= sizeof word; bytes -= sizeof word, cursor += sizeof word) {
        memcpy(cursor, &word, sizeof word);
        word = random_next(&seed);
    }
    memcpy(cursor, &word, bytes);
}

static inline MPI_Datatype committed(MPI_Datatype type)
{
    MPI_Type_commit(&type);
    return type;
}

static inline MPI_Datatype vector_of(int count, int block, int stride, MPI_Datatype element)
{
    MPI_Datatype type;
    MPI_Type_vector(count, block, stride, element, &type);
    return committed(type);
}

static inline MPI_Group group_of(int count, const int world_ranks[])
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, count, world_ranks, &group);
    MPI_Group_free(&world);
    return group;
}

static inline void fill_longs(long *values, long count, long value)
{
    for (long i = 0; i < count; i++)
        values[i] = value;
}

/* Zeroed longs that end where a page begins that nobody may touch. They are never freed. */
static inline long *longs_before_a_hole(long count)
{
    long page = getpagesize(), bytes = (count * (long)sizeof(long) + page - 1) / page * page;
    char *memory =
        mmap(NULL, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK_EQUAL(mprotect(memory + bytes, page, PROT_NONE), 0);
    return (long *)(memory + bytes) - count;
}

static inline long *longs_of(long count, long value)
{
    long *values = allocate(count * sizeof *values);
    fill_longs(values, count, value);
    return values;
}

#endif
