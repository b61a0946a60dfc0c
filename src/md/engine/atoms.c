#include "atoms.h"

#include "md/base/collective.h"
#include "md/base/memory.h"

#include <stdlib.h>
#include <string.h>

static void *grown(void *array, size_t room, size_t needed, size_t size)
{
    return reserve(array, &room, needed, size);
}

void motion_reserve(struct motion *motion, size_t count)
{
    size_t room = motion->room;
    motion->numbers = reserve(motion->numbers, &motion->room, count, sizeof(int32_t));
    motion->group_sizes = grown(motion->group_sizes, room, count, sizeof(uint8_t));
    motion->positions = grown(motion->positions, room, count, sizeof(struct vector));
    motion->velocities = grown(motion->velocities, room, count, sizeof(struct vector));
}

void motion_free(struct motion *motion)
{
    free(motion->numbers);
    free(motion->group_sizes);
    free(motion->positions);
    free(motion->velocities);
}

void traits_reserve(struct traits *traits, size_t count)
{
    if (traits->masses && count <= traits->room)
        return;
    traits_free(traits);
    size_t room = traits->room = count + count / 16 + 64;
    traits->masses = allocate(room, sizeof(double));
    traits->inverse_masses = allocate(room, sizeof(double));
    traits->charges = allocate(room, sizeof(double));
    traits->retention = allocate(room, sizeof(double));
    traits->noise = allocate(room, sizeof(double));
    traits->images = allocate(room, sizeof(struct image));
    traits->slots = allocate(room, sizeof(int32_t));
    traits->forces = allocate(room, sizeof(struct vector));
    traits->whole_forces = allocate(room, sizeof(struct vector));
}

void traits_free(struct traits *traits)
{
    free(traits->masses);
    free(traits->inverse_masses);
    free(traits->charges);
    free(traits->retention);
    free(traits->noise);
    free(traits->images);
    free(traits->slots);
    free(traits->forces);
    free(traits->whole_forces);
}

void motion_take_share(struct motion *motion, const struct system *system, MPI_Comm comm)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int first = (int)((int64_t)system->group_count * rank / ranks);
    int end = (int)((int64_t)system->group_count * (rank + 1) / ranks);
    const int32_t *starts = system->group_first;
    motion->count = starts[end] - starts[first];
    motion_reserve(motion, motion->count);
    memcpy(motion->numbers, system->group_atoms + starts[first], motion->count * sizeof(int32_t));
    for (int group = first; group < end; group++)
        motion->group_sizes[starts[group] - starts[first]] =
            (uint8_t)(starts[group + 1] - starts[group]);
}

void motion_join_groups(struct motion *motion, const struct cell *cell)
{
    struct vector *positions = motion->positions;
    for (int parent = 0; parent < motion->count; parent += motion->group_sizes[parent]) {
        for (int i = parent + 1; i < parent + motion->group_sizes[parent]; i++) {
            struct vector bond = vector_subtract(positions[i], positions[parent]);
            positions[i] =
                vector_add(positions[i], vector_subtract(cell_nearest(cell, bond), bond));
        }
    }
}

void motion_scatter(const struct motion *motion, struct vector values[],
                    const struct system *system, struct source *source, MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    for (int first = 0, end; first < system->atom_count; first = end) {
        end = source_range_end(system, first);
        double *range = allocate(end - first, 3 * sizeof *range);
        if (rank == 0)
            source_read(source, first, end - first, range);
        collective_broadcast(range, 3 * (end - first), MPI_DOUBLE, 0, comm);
        for (int i = 0; i < motion->count; i++) {
            int number = motion->numbers[i];
            if (number >= first && number < end)
                memcpy(&values[i], &range[3 * (number - first)], sizeof *values);
        }
        free(range);
    }
}

void motion_gather(const struct motion *motion, const struct vector values[], int first, int count,
                   double *range, MPI_Comm comm)
{
    struct numbered {
        int64_t index;
        struct vector value;
    } *found = allocate(count < motion->count ? count : motion->count, sizeof *found);
    int found_count = 0, received;
    for (int i = 0; i < motion->count; i++) {
        int index = motion->numbers[i] - first;
        if (index >= 0 && index < count)
            found[found_count++] = (struct numbered){index, values[i]};
    }
    int *to_first_rank = allocate(found_count, sizeof *to_first_rank);
    struct numbered *all =
        collective_route(found, sizeof *found, found_count, to_first_rank, &received, comm);
    for (int i = 0; i < received; i++)
        memcpy(&range[3 * all[i].index], &all[i].value, sizeof all[i].value);
    free(all);
    free(to_first_rank);
    free(found);
}
