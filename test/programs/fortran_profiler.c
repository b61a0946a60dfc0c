/* A profiler of a Fortran routine. It sets an attribute through the binding, and reads it in C. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

typedef void setter(MPI_Fint *comm, MPI_Fint *key, MPI_Aint *value, MPI_Fint *error);
typedef void getter(MPI_Fint *comm, MPI_Fint *key, MPI_Aint *value, MPI_Fint *found,
                    MPI_Fint *error);

getter mpi_comm_get_attr_, pmpi_comm_get_attr_;

void mpi_comm_get_attr_(MPI_Fint *comm, MPI_Fint *key, MPI_Aint *value, MPI_Fint *found,
                        MPI_Fint *error)
{
    int own, is_set;
    void *stored;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &own, NULL);
    setter *set = (setter *)dlsym(RTLD_NEXT, "pmpi_comm_set_attr_");
    set(&(MPI_Fint){MPI_Comm_c2f(MPI_COMM_WORLD)}, &own, &(MPI_Aint){7}, error);
    MPI_Comm_get_attr(MPI_COMM_WORLD, own, &stored, &is_set);
    dprintf(STDOUT_FILENO, "profile: the attribute is %s\n", is_set ? "on the world" : "lost");
    pmpi_comm_get_attr_(comm, key, value, found, error);
}
