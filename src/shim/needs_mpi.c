/* Only libwraith.a has this. Our other references to MPI and hwloc are weak, for which a linker
 * neither keeps a shared library nor takes anything from an archive. */
#include <hwloc.h>
#include <mpi.h>

__typeof__(&PMPI_Init) const needs_mpi = PMPI_Init;
__typeof__(&hwloc_topology_init) const needs_hwloc = hwloc_topology_init;
