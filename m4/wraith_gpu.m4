dnl WRAITH_GPU: finds what wraith-md's two GPU back ends need to be compiled. Neither links a
dnl library. Sets GPU_CPPFLAGS, NVCC, NVCCFLAGS and the conditional HAVE_CUDA.
AC_DEFUN([WRAITH_GPU], [
AC_ARG_WITH([cuda], [AS_HELP_STRING([--without-cuda], [leave out wraith-md's CUDA back end])])
AC_ARG_WITH([opencl], [AS_HELP_STRING([--without-opencl], [leave out wraith-md's OpenCL back end])])
AC_ARG_VAR([NVCC], [NVIDIA's CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [its flags, with the GPUs to compile for (default: -arch=all-major)])
GPU_CPPFLAGS=

have_cuda=no
AS_IF([test "$with_cuda" != no], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:/usr/local/cuda/bin])])
AS_IF([test "$with_cuda" != no && test -n "$NVCC"], [
    : "${NVCCFLAGS:=-arch=all-major}"
    AC_MSG_CHECKING([whether $NVCC compiles a kernel])
    printf '%s\n' '#include <cuda.h>' '__global__ void kernel(void) {}' >conftest.cu
    dnl Only nvcc knows where its headers are.
    cuda_include=$($NVCC -M conftest.cu 2>&AS_MESSAGE_LOG_FD | tr ' ' '\n' | sed -n 's|/cuda\.h$||p')
    AS_IF([test -n "$cuda_include" &&
           $NVCC $NVCCFLAGS -fatbin -o conftest.fatbin conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
          [have_cuda=yes
           GPU_CPPFLAGS="-DMD_HAVE_CUDA -idirafter $cuda_include"])
    rm -f conftest.cu conftest.fatbin
    AC_MSG_RESULT([$have_cuda])])
AS_IF([test "$with_cuda" = yes && test "$have_cuda" = no],
      [AC_MSG_ERROR([--with-cuda needs a working nvcc; see config.log.])])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])

have_opencl=no
AS_IF([test "$with_opencl" != no],
      [AC_CHECK_HEADER([CL/cl.h], [have_opencl=yes], [], [#define CL_TARGET_OPENCL_VERSION 120])])
AS_IF([test "$have_opencl" = yes], [GPU_CPPFLAGS="$GPU_CPPFLAGS -DMD_HAVE_OPENCL"],
      [test "$with_opencl" = yes],
      [AC_MSG_ERROR([--with-opencl needs CL/cl.h (Debian: opencl-c-headers).])])
AC_SUBST([GPU_CPPFLAGS])
])
