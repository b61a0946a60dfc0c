#include "shim/cxx.h"

#include "shim/world.h"

#include <string.h>

static void *binding_copy, *binding_remove, *binding_handle;

static int relay_copy(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *flag,
                      MPI_Comm copy)
{
    return ((__typeof__(&relay_copy))binding_copy)(world_outward(comm), keyval, state, in, out,
                                                   flag, copy);
}

static int relay_removal(MPI_Comm comm, int keyval, void *value, void *state)
{
    return ((__typeof__(&relay_removal))binding_remove)(world_outward(comm), keyval, value, state);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void relay_error(MPI_Comm *comm, int *code, const char *message, void *handler)
{
    ((__typeof__(&relay_error))binding_handle)(&(MPI_Comm){world_outward(*comm)}, code, message,
                                               handler);
}

static void *replace(void **original, void *now, void *relay)
{
    if (now != relay)
        *original = now;
    return relay;
}

void *cxx_relay_import(const char *name, void *now)
{
    if (strcmp(name, "ompi_mpi_cxx_comm_copy_attr_intercept") == 0)
        return replace(&binding_copy, now, (void *)relay_copy);
    if (strcmp(name, "ompi_mpi_cxx_comm_delete_attr_intercept") == 0)
        return replace(&binding_remove, now, (void *)relay_removal);
    if (strcmp(name, "ompi_mpi_cxx_comm_errhandler_invoke") == 0)
        return replace(&binding_handle, now, (void *)relay_error);
    return now;
}

void cxx_show_world(void *object)
{
    struct {
        void *virtual_table;
        MPI_Comm handle;
    } *comm = object;
    comm->handle = world_outward(comm->handle);
}
