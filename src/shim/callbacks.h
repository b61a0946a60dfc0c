/* The MPI library hands our handle for the world to the program's callbacks, which compare it with
 * MPI_COMM_WORLD. So each callback is reached through one of ours. */
#ifndef SHIM_CALLBACKS_H
#define SHIM_CALLBACKS_H

#include "shim/fortran_handles.h"

#include <mpi.h>
#include <stdbool.h>

typedef void procedure(void);

enum language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN };

/* Returns the function to register in place of `handler`. */
MPI_Comm_errhandler_function *callbacks_trampoline_for(MPI_Comm_errhandler_function *handler,
                                                       enum language language);

struct callbacks {
    procedure *copy, *remove;
    /* A copy, since MPICH 4.0 keeps only the address of what may be a local variable. */
    union {
        MPI_Aint address_sized;
        MPI_Fint integer;
    } fortran_state;
};

/* MPI does not say when a key's last attribute goes, so its callbacks are kept until the MPI
 * library gives its number to another key. */
void callbacks_remember(int keyval, struct callbacks callbacks);
struct callbacks *callbacks_find(int keyval);

/* Set while a Fortran call makes a key, whose callbacks C must then leave alone. */
extern _Thread_local bool callbacks_are_fortran;

#endif
