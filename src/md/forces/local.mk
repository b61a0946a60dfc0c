md_sources += \
	src/md/forces/added.c src/md/forces/added.h \
	src/md/forces/biases.c src/md/forces/biases.h \
	src/md/forces/extra_bonds.c src/md/forces/extra_bonds.h \
	src/md/forces/forces.c src/md/forces/forces.h \
	src/md/forces/master.c src/md/forces/master.h \
	src/md/forces/schedule.c src/md/forces/schedule.h \
	src/md/forces/work.c src/md/forces/work.h
