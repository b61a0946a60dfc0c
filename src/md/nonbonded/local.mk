md_sources += \
	src/md/nonbonded/bit_positions.c src/md/nonbonded/bit_positions.h \
	src/md/nonbonded/compute.c \
	src/md/nonbonded/internal.h \
	src/md/nonbonded/kernel_avx2.c \
	src/md/nonbonded/kernel_avx512.c \
	src/md/nonbonded/kernel_neon.c \
	src/md/nonbonded/kernel_portable.c \
	src/md/nonbonded/nonbonded.h \
	src/md/nonbonded/patch.c \
	src/md/nonbonded/potential.h \
	src/md/nonbonded/reference.c \
	src/md/nonbonded/setup.c \
	src/md/nonbonded/simd.h \
	src/md/nonbonded/simd_forces.h \
	src/md/nonbonded/simd_pairs.h \
	src/md/nonbonded/simd_search.h \
	src/md/nonbonded/sort.c \
	src/md/nonbonded/specials.c \
	src/md/nonbonded/tabulate.c src/md/nonbonded/tabulate.h
