/* The host hands our handle for the world to the program's callbacks, which compare it with
 * MPI_COMM_WORLD. So each callback is reached through one of ours. */
#ifndef SHIM_CALLBACKS_H
#define SHIM_CALLBACKS_H

#include <mpi.h>
#include <stdbool.h>

typedef void procedure(void);

/* Returns the function to register in place of `handler`. */
MPI_Comm_errhandler_function *callbacks_relay_handler(MPI_Comm_errhandler_function *handler,
                                                      bool fortran);

/* A key's callbacks. MPI does not say when a key's last attribute goes, so these are never freed,
 * and keys with the same callbacks and state share one. */
struct callbacks {
    procedure *copy, *remove;
    MPI_Aint state;
    MPI_Aint number; /* for Fortran, whose older interface has no room for an address */
    MPI_Fint short_state, short_number;
    struct callbacks *next;
};

struct callbacks *callbacks_remember(procedure *copy, procedure *remove, MPI_Aint state);
struct callbacks *callbacks_find(MPI_Aint number);

/* Set while a Fortran call makes a key, whose callbacks C must then leave alone. */
extern _Thread_local bool callbacks_are_fortran;

#endif
