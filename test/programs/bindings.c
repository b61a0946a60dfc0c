/* The C half of bindings.F90. */
#include "harness.h"

void check_at(int condition, int line)
{
    check_equal(condition, 1, "the condition", "bindings.F90", line);
}

void count_calls(int target, int calls)
{
    tally.operations[target] += calls;
}

void count_world_window(void)
{
    count_window(MPI_COMM_WORLD);
}

void c_begin(void)
{
    join_world();
}

void c_end(void)
{
    print_tally();
}

void c_check_world(MPI_Fint comm, int ranks)
{
    int relation;
    MPI_Comm_compare(MPI_Comm_f2c(comm), MPI_COMM_WORLD, &relation);
    CHECK(relation == MPI_IDENT || relation == MPI_CONGRUENT);
    CHECK_EQUAL(ranks, size);
}

MPI_Fint c_world(void)
{
    return MPI_Comm_c2f(MPI_COMM_WORLD);
}

int c_universe(void)
{
    int *value, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &value, &found);
    return found ? *value : 0;
}

MPI_Fint c_allocate_window(void)
{
    MPI_Win win;
    int *mine = window_on(MPI_COMM_WORLD, sizeof *mine, sizeof *mine, &win);
    *mine = 100 + rank;
    barrier();
    return MPI_Win_c2f(win);
}

MPI_Fint c_start_get(int *value, MPI_Fint win)
{
    MPI_Request request;
    RMA(next, MPI_Rget(value, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_Win_f2c(win), &request));
    return MPI_Request_c2f(request);
}

void c_wait(MPI_Fint handle)
{
    MPI_Request request = MPI_Request_f2c(handle);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
}

/* C gets a pointer to a value that Fortran has set. */
void c_check_attribute(int key, MPI_Aint expected)
{
    MPI_Aint *value;
    int found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &found);
    CHECK(found && *value == expected);
}

void c_duplicate_world(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
}
