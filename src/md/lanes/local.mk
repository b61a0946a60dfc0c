md_sources += src/md/lanes/choice.c src/md/lanes/choice.h src/md/lanes/lanes.h \
	src/md/lanes/triple.h

# These are compiled once for any processor and once for AVX2. Their wide vectors never cross a
# call, so the compiler's warning about the calling convention does not apply.
lanes_sources = \
	src/md/bonded/kernels.c \
	src/md/constraints/kernels.c \
	src/md/pme/spread_kernels.c \
	src/md/pme/solve_kernels.c

noinst_LTLIBRARIES += liblanes_portable.la
md_objects += liblanes_portable.la
liblanes_portable_la_SOURCES = $(lanes_sources)
liblanes_portable_la_CPPFLAGS = $(md_cppflags)
liblanes_portable_la_CFLAGS = $(md_cflags) -Wno-psabi
liblanes_portable_la_LIBTOOLFLAGS = --tag=disable-shared

if HAVE_LANES_AVX2
md_cppflags += -DLANES_WITH_AVX2
noinst_LTLIBRARIES += liblanes_avx2.la
md_objects += liblanes_avx2.la
liblanes_avx2_la_SOURCES = $(lanes_sources)
liblanes_avx2_la_CPPFLAGS = $(md_cppflags) -DLANES_AVX2
liblanes_avx2_la_CFLAGS = $(md_cflags) -mavx2 -mfma
liblanes_avx2_la_LIBTOOLFLAGS = --tag=disable-shared
endif

# Installed, because the tests see only the prefix and should check the code as it was built.
physics_checkdir = $(pkglibexecdir)
physics_check_PROGRAMS = check-md-physics
check_md_physics_SOURCES = \
	test/md/physics/bonded.c \
	test/md/physics/chains.c \
	test/md/physics/chains.h \
	test/md/physics/check.h \
	test/md/physics/constraints.c \
	test/md/physics/main.c \
	test/md/physics/pme.c
check_md_physics_CPPFLAGS = $(md_cppflags)
check_md_physics_CFLAGS = $(md_cflags)
check_md_physics_LDADD = libmd.la
