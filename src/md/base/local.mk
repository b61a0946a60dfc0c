md_sources += \
	src/md/base/cell.c src/md/base/cell.h \
	src/md/base/collective.c src/md/base/collective.h \
	src/md/base/failure.c src/md/base/failure.h \
	src/md/base/fatal.c src/md/base/fatal.h \
	src/md/base/memory.c src/md/base/memory.h \
	src/md/base/random.c src/md/base/random.h \
	src/md/base/say.c src/md/base/say.h \
	src/md/base/splines.c src/md/base/splines.h \
	src/md/base/threads.h \
	src/md/base/timer.c src/md/base/timer.h \
	src/md/base/units.h \
	src/md/base/vector.h
