md_sources += \
	src/md/integrate/integrate.c src/md/integrate/integrate.h \
	src/md/integrate/lj_tail.c src/md/integrate/lj_tail.h \
	src/md/integrate/measure.c src/md/integrate/measure.h \
	src/md/integrate/piston.c src/md/integrate/piston.h \
	src/md/integrate/rescale.c src/md/integrate/rescale.h
