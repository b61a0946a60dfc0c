dnl WRAITH_STATIC
dnl Finds whether objects can be joined into one with local names, which is how libwraith.a is made.
dnl Objects that hold only the bytecode of link-time optimisation cannot. Sets OBJCOPY,
dnl LOCALISING_FLAGS and the conditional HAVE_STATIC.
AC_DEFUN([WRAITH_STATIC], [
AC_CHECK_TOOL([OBJCOPY], [objcopy], [false])
dnl A linker would prefer the bytecode in an object that has both, and see the old names there.
AC_SUBST([LOCALISING_FLAGS], ["--wildcard -R '.gnu.lto_*' -R '.gnu.debuglto_*'"])
have_static=no
AS_IF([test "$enable_static" = yes], [
    AC_MSG_CHECKING([whether a static library can hide its internal names])
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int hidden = 1; int shown(void) { return hidden; }]])],
        [$LD -r -d -o conftest_joined.o conftest.$OBJEXT >&AS_MESSAGE_LOG_FD 2>&1 &&
         eval "$OBJCOPY $LOCALISING_FLAGS -G shown conftest_joined.o" >&AS_MESSAGE_LOG_FD 2>&1])
    saved_LIBS=$LIBS
    LIBS="conftest_joined.o $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[int hidden = 2, shown(void);]], [[return shown();]])],
                   [have_static=yes])
    LIBS=$saved_LIBS
    rm -f conftest_joined.o
    AC_MSG_RESULT([$have_static])
    AS_IF([test "$have_static" = no],
          [AC_MSG_WARN([skipping libwraith.a, which needs ld -r and objcopy, and -ffat-lto-objects
if CFLAGS has -flto.])])])
AM_CONDITIONAL([HAVE_STATIC], [test "$have_static" = yes])
])
