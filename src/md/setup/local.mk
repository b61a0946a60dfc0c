md_sources += \
	src/md/setup/demo.c src/md/setup/demo.h \
	src/md/setup/load.c src/md/setup/load.h
