AC_PREREQ([2.69])
AC_INIT([Wraith], [0.1.0], [], [wraith])
AC_CONFIG_SRCDIR([include/wraith.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_MAINTAINER_MODE([enable])
AM_SILENT_RULES([yes])

AC_ARG_VAR([MPICC], [the C compiler wrapper of the MPI to build for])
AC_ARG_VAR([MPIEXEC], [that MPI's launcher (default: the one beside MPICC)])
AS_IF([test -z "$MPICC"], [AC_CHECK_PROGS([MPICC], [mpicc.mpich mpicc])])
AS_IF([test -z "$MPICC" || ! command -v $MPICC >/dev/null],
      [AC_MSG_ERROR([no MPI compiler "$MPICC". Install an MPI (Debian: libmpich-dev) or set MPICC.])])
CC=$MPICC
dnl CFLAGS comes last, so its usual -O2 would undo the MD engine's -O3. Makefile.am has that -O2.
: ${CFLAGS=-g}
AC_PROG_CC
AM_PROG_AR
LT_INIT
AS_IF([test "$enable_shared" != yes],
      [AC_MSG_ERROR([libwraith.so cannot be left out, because wraith-run preloads it.])])

WRAITH_MPI_FAMILY
WRAITH_MPIEXEC

dnl Only the module file is compiled, so libtool need not learn about Fortran.
AC_ARG_VAR([MPIFC], [that MPI's Fortran compiler wrapper (default: the one beside MPICC)])
AC_ARG_VAR([FCFLAGS], [Fortran compiler flags])
AS_IF([test -z "$MPIFC"], [MPIFC=$(command -v $MPICC | sed -n 's|mpicc\([[^/]]*\)$|mpif90\1|p')])
AC_ARG_ENABLE([fortran], [AS_HELP_STRING([--disable-fortran], [do not compile wraith.mod])])
AC_MSG_CHECKING([for the MPI's Fortran compiler and mpi_f08])
printf '%s\n' 'use mpi_f08' 'end' >conftest.F90
AS_IF([test "$enable_fortran" != no && test -n "$MPIFC" &&
       $MPIFC $FCFLAGS -c conftest.F90 >&AS_MESSAGE_LOG_FD 2>&1],
      [have_fortran=$MPIFC], [have_fortran=no])
rm -f conftest.F90 conftest.o
AC_MSG_RESULT([$have_fortran])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" != no])
AS_IF([test "$have_fortran" = no && test "$enable_fortran" != no],
      [AC_MSG_WARN([skipping wraith.mod, which needs a Fortran compiler with this MPI's mpi_f08 module.
Install one (Debian: gfortran) or set MPIFC. The module's source is installed all the same.])])

PKG_CHECK_MODULES([HWLOC], [hwloc >= 2.0], [],
                  [AC_MSG_ERROR([hwloc 2 is missing (Debian: libhwloc-dev).])])
wraith_libs=$LIBS LIBS="$HWLOC_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_CALL([], [hwloc_get_api_version])],
    [HWLOC_SONAME=$($OBJDUMP -p conftest$EXEEXT | $AWK '$[1] == "NEEDED" && $[2] ~ /^libhwloc/ { print $[2] }')])
LIBS=$wraith_libs
AS_IF([test -z "$HWLOC_SONAME"], [AC_MSG_ERROR([hwloc is needed as a shared library; see config.log.])])
AC_SUBST([HWLOC_SONAME])
dnl libwraith.so opens it by that name, and so needs only its folder.
for wraith_word in $HWLOC_LIBS; do
    AS_CASE([$wraith_word], [-L*], [HWLOC_RPATH="$HWLOC_RPATH -Wl,-rpath,${wraith_word@%:@-L}"])
done
AC_SUBST([HWLOC_RPATH])
AC_SEARCH_LIBS([dladdr], [dl])
AC_SEARCH_LIBS([fegetmode], [m])
AC_SEARCH_LIBS([pthread_mutex_lock], [pthread])
WRAITH_STATIC

dnl Debian has a static Global Arrays for each MPI, which needs that MPI's ScaLAPACK. Another MPI of
dnl the same family may link with them and then fail, so its header must be Debian's too.
AC_ARG_VAR([GA_LIBS], [linker flags for Global Arrays, ARMCI and OpenBLAS (default: Debian's)])
AC_ARG_ENABLE([ga-tensor],
              [AS_HELP_STRING([--disable-ga-tensor], [do not build wraith-ga-tensor and wraith-study])])
AC_MSG_CHECKING([for Global Arrays, ARMCI and OpenBLAS])
AS_IF([test "$enable_ga_tensor" = no], [have_ga=no], [have_ga=yes])
AS_IF([test -z "$GA_LIBS"],
      [GA_LIBS="-lga-$MPI_FAMILY -larmci-$MPI_FAMILY -lscalapack-$MPI_FAMILY -lopenblas -lgfortran -lm"
       echo '#include <mpi.h>' | $CC $CPPFLAGS -E -x c - |
           grep '"/usr/\(include\|lib\)/.*/mpi\.h"' >/dev/null || have_ga=no])
saved_LIBS=$LIBS
LIBS="$GA_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <cblas.h>
                                  #include <ga.h>]],
                                [[GA_Initialize(); openblas_set_num_threads(1);]])],
               [], [have_ga=no])
LIBS=$saved_LIBS
AC_MSG_RESULT([$have_ga])
AM_CONDITIONAL([HAVE_GLOBAL_ARRAYS], [test "$have_ga" = yes])
AS_IF([test "$have_ga" = no && test "$enable_ga_tensor" != no],
      [AC_MSG_WARN([skipping wraith-ga-tensor and wraith-study, which need Global Arrays, ARMCI and
OpenBLAS built for $MPICC. Set GA_LIBS, or use Debian's MPI with libglobalarrays-dev,
libarmci-mpi-dev, libopenblas-dev and libscalapack-$MPI_FAMILY-dev.])])

AC_ARG_ENABLE([md], [AS_HELP_STRING([--disable-md], [do not build wraith-md])])
md_missing=
PKG_CHECK_MODULES([TCL], [tcl >= 8.6], [], [md_missing="$md_missing Tcl (Debian: tcl-dev)"])
PKG_CHECK_MODULES([FFTW], [fftw3f >= 3.3], [],
                  [md_missing="$md_missing FFTW (Debian: libfftw3-dev)"])
PKG_CHECK_MODULES([ZLIB], [zlib], [], [md_missing="$md_missing zlib (Debian: zlib1g-dev)"])
AS_IF([test -z "$md_missing" && test "$enable_md" != no], [have_md=yes], [have_md=no])
AM_CONDITIONAL([HAVE_MD], [test "$have_md" = yes])
AS_IF([test -n "$md_missing" && test "$enable_md" != no],
      [AC_MSG_WARN([skipping wraith-md, which needs:$md_missing.])])
AC_OPENMP
WRAITH_LANES
WRAITH_GPU
dnl Without errno, a square root is one instruction and its loop can be vectorised.
AC_SUBST([MD_CFLAGS], ["-O3 -fno-math-errno -fno-trapping-math -ffp-contract=fast"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

dnl GCC's -O2 leaves the accumulate kernels scalar.
AC_SUBST([OPTIMISING_CFLAGS], ["-ftree-vectorize -fno-semantic-interposition"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test "$have_md" = no], [have_cuda=no have_opencl=no])
AC_MSG_NOTICE([Wraith $PACKAGE_VERSION will be installed in $prefix
  MPI               $MPICC, $MPIEXEC
  libwraith.a       $have_static
  wraith.mod        $have_fortran
  wraith-ga-tensor  $have_ga
  wraith-md         $have_md (CUDA: $have_cuda, OpenCL: $have_opencl)])
