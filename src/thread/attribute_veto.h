/* The MPI library may keep a freed communicator or datatype until the operations that use it are
 * over, and then delete its attributes from inside a poll. So one that has attributes of the
 * program's holds a veto from its freeing until that moment, which an attribute of ours reports.
 * Callers hold the native lock. */
#ifndef THREAD_ATTRIBUTE_VETO_H
#define THREAD_ATTRIBUTE_VETO_H

#include <mpi.h>

/* Outside these two, the others do nothing. */
void attribute_veto_start(void);
void attribute_veto_stop(void);

/* After the program has set an attribute. */
void attribute_veto_mark_comm(MPI_Comm comm);
void attribute_veto_mark_type(MPI_Datatype type);

/* MPICH answers MPI_Type_get_contents with the very handles, which the program then frees again. */
void attribute_veto_add_reference(MPI_Datatype type);

/* Stand for PMPI_Comm_free and PMPI_Type_free. */
int attribute_veto_free_comm(MPI_Comm *comm);
int attribute_veto_free_type(MPI_Datatype *type);

#endif
