md_sources += \
	src/md/patch/atoms.c src/md/patch/atoms.h \
	src/md/patch/boundaries.c src/md/patch/boundaries.h \
	src/md/patch/fault.c src/md/patch/fault.h \
	src/md/patch/fields.c src/md/patch/fields.h \
	src/md/patch/grid.c src/md/patch/grid.h \
	src/md/patch/home.c src/md/patch/home.h \
	src/md/patch/lone_pairs.c src/md/patch/lone_pairs.h \
	src/md/patch/proxy_map.c src/md/patch/proxy_map.h \
	src/md/patch/restraints.c src/md/patch/restraints.h \
	src/md/patch/state.c src/md/patch/state.h
