lib_LTLIBRARIES = libwraith.la
libwraith_la_SOURCES =
include src/util/local.mk
include src/job/local.mk
include src/stats/local.mk
include src/thread/local.mk
include src/memory/local.mk
include src/datatype/local.mk
include src/target/local.mk
include src/wire/local.mk
include src/win/local.mk
include src/coll/local.mk
include src/ghost/local.mk
include src/redirect/local.mk
include src/shim/local.mk
nodist_libwraith_la_SOURCES = wrappers.c
libwraith_la_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS)
# An error handler may throw a C++ exception through an entry point, which must then drop its lock.
libwraith_la_CFLAGS = $(AM_CFLAGS) $(OPTIMISING_CFLAGS) -fexceptions
libwraith_la_LIBADD = $(HWLOC_LIBS)
libwraith_la_LIBTOOLFLAGS = --tag=disable-static
# Released programs need libwraith.so.0, which is current minus age. So a release that adds to the
# interface raises both, any other raises the revision between them, and nothing is ever removed.
libwraith_interface = 0:0:0
# Exit handlers and other libraries' imports point into the library, so dlclose must not unmap it.
libwraith_la_LDFLAGS = -version-info $(libwraith_interface) -Wl,-z,nodelete \
	-Wl,--version-script=$(top_srcdir)/src/exports.map -Wl,-Bsymbolic-functions
EXTRA_libwraith_la_DEPENDENCIES = src/exports.map
EXTRA_DIST += src/exports.map src/shim/generate_wrappers.awk
CLEANFILES += wrappers.c

wrappers.c: src/shim/generate_wrappers.awk src/shim/mpi_headers.h Makefile
	$(AM_V_GEN)$(CC) $(CPPFLAGS) -E -P -x c $(srcdir)/src/shim/mpi_headers.h | \
	    LC_ALL=C $(AWK) -f $(srcdir)/src/shim/generate_wrappers.awk >$@.tmp && mv $@.tmp $@

if HAVE_STATIC
# The shared library's objects, joined into one so that its internal names can be made local.
# Libtool's own archive would compile everything again and leave those names global.
archivedir = $(libdir)
archive_DATA = libwraith.a
pkgconfig_DATA += wraith-static.pc
endif
CLEANFILES += libwraith.a exports.txt

libwraith.a: $(libwraith_la_OBJECTS) src/exports.map
	$(AM_V_GEN)rm -f $@ && \
	sed -n 's/ *global: //p' $(srcdir)/src/exports.map | tr -s '; ' '\n\n' >exports.txt && \
	$(LD) -r -d -o libwraith.o \
	    $$(echo $(libwraith_la_OBJECTS) | sed 's|\([^ /]*\)\.lo|.libs/\1.o|g') && \
	$(OBJCOPY) $(LOCALISING_FLAGS) --keep-global-symbols=exports.txt libwraith.o && \
	$(AR) crs $@ libwraith.o
