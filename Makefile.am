ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include
AM_CFLAGS = -std=c11 -O2 $(WARNING_CFLAGS)

bin_PROGRAMS =
noinst_PROGRAMS =
noinst_LTLIBRARIES =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = autogen.sh quickstart LICENSE README.md docs test pyproject.toml

include_HEADERS = include/wraith.h include/casper.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = wraith.pc

include src/local.mk
include src/md/local.mk
include apps/local.mk
include apps/ga-tensor/local.mk
include apps/pme-rma/local.mk
include apps/study/local.mk
include fortran/local.mk
include man/local.mk

EXTRA_DIST += examples
