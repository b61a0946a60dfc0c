dnl WRAITH_LANES
dnl Finds whether the PME, bonded and constraint kernels can be built a second time, for AVX2.
AC_DEFUN([WRAITH_LANES], [
AC_MSG_CHECKING([whether $CC can build for AVX2])
saved_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -mavx2 -mfma"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <immintrin.h>]],
                                [[return __builtin_cpu_supports("avx2") &&
                                         _mm256_movemask_ps(_mm256_setzero_ps());]])],
               [lanes_avx2=yes], [lanes_avx2=no])
CFLAGS=$saved_CFLAGS
AC_MSG_RESULT([$lanes_avx2])
AM_CONDITIONAL([HAVE_LANES_AVX2], [test "$lanes_avx2" = yes])
])
