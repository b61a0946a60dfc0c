/* Only libwraith.a has this. Our other references to MPI are weak, for which a linker neither keeps
 * a shared library nor takes anything from an archive. */
#include <mpi.h>

__typeof__(&PMPI_Init) const needs_mpi = PMPI_Init;
