/* Only libwraith.a has this. Our other references to these libraries are weak, for which a linker
 * neither keeps a shared library nor takes anything from an archive. */
#include <hwloc.h>
#include <mpi.h>

__typeof__(&PMPI_Init) const needs_mpi = PMPI_Init;
__typeof__(&hwloc_topology_init) const needs_hwloc = hwloc_topology_init;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*) */
void __gcc_personality_v0(void), _Unwind_Resume(void);
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
void (*const needs_unwinder[])(void) = {__gcc_personality_v0, _Unwind_Resume};
