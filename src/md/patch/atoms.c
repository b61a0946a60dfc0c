#include "md/patch/atoms.h"

#include "md/base/collective.h"
#include "md/base/memory.h"

#include <stdlib.h>
#include <string.h>

static void *grown(void *array, size_t room, size_t needed, size_t size)
{
    return reserve(array, &room, needed, size);
}

void atoms_reserve(struct atom_state *atoms, size_t count)
{
    size_t room = atoms->room;
    atoms->numbers = reserve(atoms->numbers, &atoms->room, count, sizeof(int32_t));
    atoms->group_sizes = grown(atoms->group_sizes, room, count, sizeof(uint8_t));
    atoms->positions = grown(atoms->positions, room, count, sizeof(struct vector));
    atoms->velocities = grown(atoms->velocities, room, count, sizeof(struct vector));
}

void atoms_free(struct atom_state *atoms)
{
    free(atoms->numbers);
    free(atoms->group_sizes);
    free(atoms->positions);
    free(atoms->velocities);
}

void atom_data_reserve(struct atom_data *atom_data, size_t count)
{
    if (atom_data->masses && count <= atom_data->room)
        return;
    atom_data_free(atom_data);
    size_t room = atom_data->room = count + count / 16 + 64;
    atom_data->masses = allocate(room, sizeof(double));
    atom_data->inverse_masses = allocate(room, sizeof(double));
    atom_data->charges = allocate(room, sizeof(double));
    atom_data->retention = allocate(room, sizeof(double));
    atom_data->noise = allocate(room, sizeof(double));
    atom_data->images = allocate(room, sizeof(struct image));
    atom_data->slots = allocate(room, sizeof(int32_t));
    atom_data->forces = allocate(room, sizeof(struct vector));
    atom_data->whole_forces = allocate(room, sizeof(struct vector));
}

void atom_data_free(struct atom_data *atom_data)
{
    free(atom_data->masses);
    free(atom_data->inverse_masses);
    free(atom_data->charges);
    free(atom_data->retention);
    free(atom_data->noise);
    free(atom_data->images);
    free(atom_data->slots);
    free(atom_data->forces);
    free(atom_data->whole_forces);
}

static bool is_follower(const struct system *system, int group)
{
    return group < system->group_count &&
           system->flags[system->group_atoms[system->group_first[group]]] & ATOM_FOLLOWER;
}

static int share_start(const struct system *system, int rank, int ranks)
{
    int group = (int)((int64_t)system->group_count * rank / ranks);
    while (is_follower(system, group))
        group++;
    return group;
}

void atoms_take_share(struct atom_state *atoms, const struct system *system, MPI_Comm comm)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int first = share_start(system, rank, ranks), end = share_start(system, rank + 1, ranks);
    const int32_t *starts = system->group_first;
    atoms->count = starts[end] - starts[first];
    atoms_reserve(atoms, atoms->count);
    memcpy(atoms->numbers, system->group_atoms + starts[first], atoms->count * sizeof(int32_t));
    for (int group = first, leader = first; group < end; group++) {
        leader = is_follower(system, group) ? leader : group;
        atoms->group_sizes[starts[leader] - starts[first]] =
            (uint8_t)(starts[group + 1] - starts[leader]);
    }
}

void atoms_join_groups(struct atom_state *atoms, const struct cell *cell)
{
    struct vector *positions = atoms->positions;
    for (int parent = 0; parent < atoms->count; parent += atoms->group_sizes[parent]) {
        for (int i = parent + 1; i < parent + atoms->group_sizes[parent]; i++) {
            struct vector bond = vector_subtract(positions[i], positions[parent]);
            positions[i] =
                vector_add(positions[i], vector_subtract(cell_nearest(cell, bond), bond));
        }
    }
}

void atoms_scatter(const struct atom_state *atoms, struct vector values[],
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
        for (int i = 0; i < atoms->count; i++) {
            int number = atoms->numbers[i];
            if (number >= first && number < end)
                memcpy(&values[i], &range[3 * (number - first)], sizeof *values);
        }
        free(range);
    }
}

void atoms_gather(const struct atom_state *atoms, const struct vector values[], int first,
                  int count, double *range, MPI_Comm comm)
{
    struct numbered {
        int64_t index;
        struct vector value;
    } *found = allocate(count < atoms->count ? count : atoms->count, sizeof *found);
    int found_count = 0, received;
    for (int i = 0; i < atoms->count; i++) {
        int index = atoms->numbers[i] - first;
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
