md_sources += \
	src/md/bonded/assign.c \
	src/md/bonded/blocks.h \
	src/md/bonded/bonded.c \
	src/md/bonded/bonded.h \
	src/md/bonded/cmap.c \
	src/md/bonded/sites.h
