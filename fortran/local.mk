libwraith_la_SOURCES += src/shim/fortran_extensions.c
BUILT_SOURCES += fortran_routines.inc

# A module file suits only the compiler that made it, so the source is always installed.
nodist_include_HEADERS = wraith.F90
CLEANFILES += fortran_routines.inc wraith.F90 wraith.mod wraith_module.o
EXTRA_DIST += fortran/generate_module.awk

if HAVE_FORTRAN
nodist_include_HEADERS += wraith.mod
endif

wraith.F90: fortran/generate_module.awk include/wraith.h
	$(AM_V_GEN)LC_ALL=C $(AWK) -f $(srcdir)/fortran/generate_module.awk \
	    $(srcdir)/include/wraith.h >$@.tmp && mv $@.tmp $@

fortran_routines.inc: fortran/generate_module.awk include/wraith.h
	$(AM_V_GEN)LC_ALL=C $(AWK) -v language=c -f $(srcdir)/fortran/generate_module.awk \
	    $(srcdir)/include/wraith.h >$@.tmp && mv $@.tmp $@

# gfortran leaves an unchanged module file as old as it was.
wraith.mod: wraith.F90 Makefile
	$(AM_V_GEN)rm -f $@ && $(MPIFC) $(FCFLAGS) -c wraith.F90 -o wraith_module.o
