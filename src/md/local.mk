# The MD engine, as a library that wraith-md and the tests' programs link. Each folder appends to:
#   md_sources   its sources and headers
#   md_objects   libraries or objects that it builds with flags of their own
#   md_libs      system libraries
#   md_cppflags  preprocessor flags for the whole engine
md_sources = src/md/names.h src/md/settings.h src/md/system.h
md_objects =
md_libs = $(TCL_LIBS) $(FFTW_LIBS) $(ZLIB_LIBS) $(HWLOC_LIBS) $(OPENMP_CFLAGS) -lm
md_cppflags = $(AM_CPPFLAGS) -I$(top_builddir)/src \
	$(TCL_CFLAGS) $(FFTW_CFLAGS) $(ZLIB_CFLAGS) $(HWLOC_CFLAGS)
md_cflags = $(AM_CFLAGS) $(OPENMP_CFLAGS) $(MD_CFLAGS)

if HAVE_MD
# A folder includes headers only from those before it.
include src/md/base/local.mk
include src/md/lanes/local.mk
include src/md/exchange/local.mk
include src/md/nonbonded/local.mk
include src/md/gpu/local.mk
include src/md/pme/local.mk
include src/md/bonded/local.mk
include src/md/constraints/local.mk
include src/md/io/local.mk
include src/md/topology/local.mk
include src/md/readers/local.mk
include src/md/colvars/local.mk
include src/md/tcl/local.mk
include src/md/config/local.mk
include src/md/setup/local.mk
include src/md/output/local.mk
include src/md/patch/local.mk
include src/md/balance/local.mk
include src/md/forces/local.mk
include src/md/domain/local.mk
include src/md/integrate/local.mk
include src/md/engine/local.mk

noinst_LTLIBRARIES += libmd.la
libmd_la_SOURCES = $(md_sources)
libmd_la_CPPFLAGS = $(md_cppflags)
libmd_la_CFLAGS = $(md_cflags)
libmd_la_LIBADD = $(md_objects) $(md_libs)
# One static copy, without the cost of position-independent code.
libmd_la_LIBTOOLFLAGS = --tag=disable-shared
endif
