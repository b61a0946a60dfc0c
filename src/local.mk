lib_LTLIBRARIES = libwraith.la
include src/sources.mk
nodist_libwraith_la_SOURCES = wrappers.c
libwraith_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(top_srcdir)/src $(HWLOC_CFLAGS)
libwraith_la_CFLAGS = $(AM_CFLAGS) $(OPTIMISING_CFLAGS)
libwraith_la_LIBADD = $(HWLOC_LIBS)
libwraith_la_LDFLAGS = -Wl,--version-script=$(top_srcdir)/src/exports.map -Wl,-Bsymbolic-functions
EXTRA_libwraith_la_DEPENDENCIES = src/exports.map
EXTRA_DIST += src/exports.map src/shim/generate_wrappers.awk
CLEANFILES += wrappers.c

wrappers.c: src/shim/generate_wrappers.awk Makefile
	$(AM_V_GEN)echo '#include <mpi.h>' | $(CC) $(CPPFLAGS) -E -P -x c - | \
	    LC_ALL=C $(AWK) -f $(srcdir)/src/shim/generate_wrappers.awk >$@.tmp && mv $@.tmp $@
