#include "shim/cxx.h"

#include "shim/world.h"

#include <string.h>

static void *binding_copy, *binding_remove, *binding_handle;

static int trampoline_copy(MPI_Comm comm, int keyval, void *state, void *in, void *out, int *flag,
                           MPI_Comm copy)
{
    return ((__typeof__(&trampoline_copy))binding_copy)(world_outward(comm), keyval, state, in, out,
                                                        flag, copy);
}

static int trampoline_removal(MPI_Comm comm, int keyval, void *value, void *state)
{
    return ((__typeof__(&trampoline_removal))binding_remove)(world_outward(comm), keyval, value,
                                                             state);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
static void trampoline_error(MPI_Comm *comm, int *code, const char *message, void *handler)
{
    ((__typeof__(&trampoline_error))binding_handle)(&(MPI_Comm){world_outward(*comm)}, code,
                                                    message, handler);
}

static void *replace(void **original, void *now, void *trampoline)
{
    if (now != trampoline)
        *original = now;
    return trampoline;
}

void *cxx_trampoline_for(const char *name, void *now)
{
    if (strcmp(name, "ompi_mpi_cxx_comm_copy_attr_intercept") == 0)
        return replace(&binding_copy, now, (void *)trampoline_copy);
    if (strcmp(name, "ompi_mpi_cxx_comm_delete_attr_intercept") == 0)
        return replace(&binding_remove, now, (void *)trampoline_removal);
    if (strcmp(name, "ompi_mpi_cxx_comm_errhandler_invoke") == 0)
        return replace(&binding_handle, now, (void *)trampoline_error);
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
