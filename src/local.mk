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
libwraith_la_CPPFLAGS = $(AM_CPPFLAGS) $(HWLOC_CFLAGS) -include weak_mpi.h \
	-include shim/weak_libraries.h -include job/draft_abi.h \
	-DMPI_SONAME='"$(MPI_SONAME)"' -DHWLOC_SONAME='"$(HWLOC_SONAME)"'
# An error handler may throw a C++ exception through an entry point, which must then drop its lock.
libwraith_la_CFLAGS = $(AM_CFLAGS) $(OPTIMISING_CFLAGS) -fexceptions
libwraith_la_LIBTOOLFLAGS = --tag=disable-static
# Released programs need libwraith.so.0, which is current minus age. So a release that adds to the
# interface raises both, any other raises the revision between them, and nothing is ever removed.
libwraith_interface = 0:0:0
# Exit handlers and other libraries' imports point into the library, so dlclose must not unmap it.
# Weak references alone make no library needed, so the MPI that the compiler adds is left out.
libwraith_la_LDFLAGS = -version-info $(libwraith_interface) -Wl,-z,nodelete -Wl,--as-needed \
	-Wl,--version-script=$(top_srcdir)/src/exports.map -Wl,-Bsymbolic-functions $(HWLOC_RPATH)
EXTRA_libwraith_la_DEPENDENCIES = src/exports.map
EXTRA_DIST += src/exports.map src/shim/generate_weak.awk src/shim/generate_wrappers.awk
CLEANFILES += weak_mpi.h wrappers.c

$(libwraith_la_OBJECTS): weak_mpi.h src/shim/weak_libraries.h src/job/draft_abi.h

weak_mpi.h: src/shim/generate_weak.awk src/shim/mpi_headers.h config.h
	$(AM_V_GEN)$(CC) $(CPPFLAGS) -E -P -x c $(srcdir)/src/shim/mpi_headers.h | \
	    LC_ALL=C $(AWK) -f $(srcdir)/src/shim/generate_weak.awk >$@.tmp && mv $@.tmp $@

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
EXTRA_DIST += src/shim/needs_mpi.c
CLEANFILES += libwraith.a exports.txt

libwraith.a: $(libwraith_la_OBJECTS) src/exports.map src/shim/needs_mpi.c
	$(AM_V_GEN)rm -f $@ && \
	sed -n 's/ *global: //p' $(srcdir)/src/exports.map | tr -s '; ' '\n\n' >exports.txt && \
	$(CC) $(CPPFLAGS) $(HWLOC_CFLAGS) -fPIC -c $(srcdir)/src/shim/needs_mpi.c -o needs_mpi.o && \
	$(LD) -r -d -o libwraith.o needs_mpi.o \
	    $$(echo $(libwraith_la_OBJECTS) | sed 's|\([^ /]*\)\.lo|.libs/\1.o|g') && \
	$(OBJCOPY) $(LOCALISING_FLAGS) --keep-global-symbols=exports.txt libwraith.o && \
	$(AR) crs $@ libwraith.o
