ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir)/src
AM_CFLAGS = -std=c11 -O2 $(WARNING_CFLAGS)

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

include_HEADERS = include/wraith.h include/casper.h

include man/local.mk
include packaging/local.mk
include src/local.mk
include src/md/local.mk
include apps/local.mk
include apps/ga-tensor/local.mk
include apps/md-kernels/local.mk
include apps/pme-rma/local.mk
include apps/study/local.mk
include fortran/local.mk
