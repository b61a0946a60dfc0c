/* Intel MPI's libmpi_abi.so, as of 2021.19, follows a draft of the standard ABI, in which a few
 * constants have other values. Each of the library's sources is compiled with this header, which
 * gives those that Wraith uses the values of the MPI library that is loaded. */
#ifndef JOB_DRAFT_ABI_H
#define JOB_DRAFT_ABI_H

#include "job/native.h"

#include <mpi.h>

#if MPI_ABI_VERSION > 0
enum { F90_INTEGER_IN_DRAFT = 113, LASTUSEDCODE_IN_STANDARD = 506 };

#define STANDARD_OR_DRAFT(standard, draft) (native.has_draft_abi ? (draft) : (standard))
/* Release 2021.18 has corrected those of Fortran's types. */
#define FOR_FORTRAN(standard, draft) (native.has_draft_fortran_types ? (draft) : (standard))

#undef MPI_ERRORS_ABORT
#undef MPI_ERRORS_RETURN
#undef MPI_CHARACTER
#define MPI_ERRORS_ABORT STANDARD_OR_DRAFT((MPI_Errhandler)0x142, (MPI_Errhandler)0x143)
#define MPI_ERRORS_RETURN STANDARD_OR_DRAFT((MPI_Errhandler)0x143, (MPI_Errhandler)0x142)
#define MPI_CHARACTER FOR_FORTRAN((MPI_Datatype)0x21e, (MPI_Datatype)0x2c3)
#define MPI_COMBINER_F90_REAL FOR_FORTRAN(113, 114)
#define MPI_COMBINER_F90_COMPLEX FOR_FORTRAN(114, 115)
#define MPI_COMBINER_F90_INTEGER FOR_FORTRAN(115, F90_INTEGER_IN_DRAFT)
#define MPI_SEEK_SET STANDARD_OR_DRAFT(403, 401)
#define MPI_APPNUM STANDARD_OR_DRAFT(505, 506)
#define MPI_LASTUSEDCODE STANDARD_OR_DRAFT(LASTUSEDCODE_IN_STANDARD, 507)
#define MPI_UNIVERSE_SIZE STANDARD_OR_DRAFT(507, 505)
#endif

#endif
