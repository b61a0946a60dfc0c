md_sources += \
	src/md/nonbonded/bit_positions.c \
	src/md/nonbonded/bit_positions.h \
	src/md/nonbonded/compute.c \
	src/md/nonbonded/internal.h \
	src/md/nonbonded/kernel_avx2.c \
	src/md/nonbonded/kernel_avx512.c \
	src/md/nonbonded/kernel_neon.c \
	src/md/nonbonded/kernel_portable.c \
	src/md/nonbonded/nonbonded.c \
	src/md/nonbonded/nonbonded.h \
	src/md/nonbonded/patch.c \
	src/md/nonbonded/potential.h \
	src/md/nonbonded/reference.c \
	src/md/nonbonded/simd.h \
	src/md/nonbonded/simd_forces.h \
	src/md/nonbonded/simd_pairs.h \
	src/md/nonbonded/simd_search.h \
	src/md/nonbonded/sort.c \
	src/md/nonbonded/specials.c \
	src/md/nonbonded/storage.c \
	src/md/nonbonded/storage.h \
	src/md/nonbonded/tabulate.c \
	src/md/nonbonded/tabulate.h

bin_PROGRAMS += wraith-md-kernels
wraith_md_kernels_SOURCES = \
	src/md/nonbonded/check/bench.c \
	src/md/nonbonded/check/check.c \
	src/md/nonbonded/check/driver.c \
	src/md/nonbonded/check/driver.h \
	src/md/nonbonded/check/main.c \
	src/md/nonbonded/check/sample.c \
	src/md/nonbonded/check/sample.h \
	src/md/nonbonded/check/tasks.h
wraith_md_kernels_CPPFLAGS = $(md_cppflags)
wraith_md_kernels_CFLAGS = $(md_cflags)
wraith_md_kernels_LDADD = libmd.la
