md_sources += \
	src/md/integrate/integrate.c src/md/integrate/integrate.h \
	src/md/integrate/measure.c src/md/integrate/measure.h \
	src/md/integrate/piston.c src/md/integrate/piston.h
