md_sources += \
	src/md/forces/extra_bonds.c src/md/forces/extra_bonds.h \
	src/md/forces/forces.c src/md/forces/forces.h \
	src/md/forces/schedule.c src/md/forces/schedule.h \
	src/md/forces/work.c src/md/forces/work.h
