dnl WRAITH_MPI_FAMILY
dnl Sets MPI_FAMILY to the binary interface of MPICC: mpich, which Intel's and Cray's MPIs share,
dnl openmpi, or abi for that of the MPI-5 standard. Sets MPI_SONAME to the name by which the loader
dnl finds that MPI.
AC_DEFUN([WRAITH_MPI_FAMILY], [
AC_MSG_CHECKING([which MPI this is])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[_Static_assert(MPI_VERSION >= 3, "");]])],
                  [], [AC_MSG_ERROR([$MPICC cannot compile an MPI-3 program; see config.log.])])
MPI_FAMILY=mpich
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return OPEN_MPI;]])], [MPI_FAMILY=openmpi])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[_Static_assert(MPI_ABI_VERSION > 0, "");]])],
                  [MPI_FAMILY=abi])
AC_SUBST([MPI_FAMILY])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]], [[return PMPI_Init(0, 0);]])],
    [MPI_SONAME=$($OBJDUMP -p conftest$EXEEXT |
        $AWK '$[1] == "NEEDED" && $[2] ~ /^libmpi/ && $[2] !~ /fort|cxx|_mpifh|_usempi|_gtl/ { print $[2]; exit }')],
    [AC_MSG_ERROR([$MPICC cannot link an MPI program; see config.log.])])
AC_SUBST([MPI_SONAME])
AC_MSG_RESULT([$MPI_FAMILY, ${MPI_SONAME:-not a shared library}])
])

dnl WRAITH_MPIEXEC
dnl The wrong launcher starts N separate one-rank jobs, so take the compiler's own: mpicc.mpich gives
dnl mpiexec.mpich, and mpicc_abi or mpiicx the mpiexec of their folder. An MPI that has none is
dnl started by the site's.
AC_DEFUN([WRAITH_MPIEXEC], [
AC_MSG_CHECKING([for the MPI launcher])
wraith_mpicc=$(command -v $MPICC | sed 1q)
AS_IF([test -z "$MPIEXEC"], [
    for wraith_file in "$wraith_mpicc" "$(realpath "$wraith_mpicc")"; do
        wraith_folder=$(dirname "$wraith_file") wraith_base=$(basename "$wraith_file")
        AS_CASE([$wraith_base], [mpi*|opal_wrapper], [], [continue])
        for wraith_name in "$(echo "$wraith_base" | sed 's/^mpicc/mpiexec/')" mpiexec; do
            AS_CASE([$wraith_name], [mpiexec*], [], [continue])
            AS_IF([test -z "$MPIEXEC" && test -x "$wraith_folder/$wraith_name"],
                  [MPIEXEC=$wraith_folder/$wraith_name])
        done
    done])
AS_IF([test -n "$MPIEXEC"], [AC_MSG_RESULT([$MPIEXEC])], [
    AS_IF([command -v srun >/dev/null], [MPIEXEC=srun], [MPIEXEC=mpiexec])
    AC_MSG_RESULT([$MPIEXEC])
    AC_MSG_WARN([no launcher lies beside $wraith_mpicc, so wraith-run will use $MPIEXEC. If that does not
start this MPI's programs, set MPIEXEC.])])
])
