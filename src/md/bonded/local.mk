md_sources += \
	src/md/bonded/assign.c \
	src/md/bonded/assignment.h \
	src/md/bonded/blocks.h \
	src/md/bonded/bonded.c \
	src/md/bonded/bonded.h \
	src/md/bonded/cmap.c \
	src/md/bonded/draft.c \
	src/md/bonded/sites.h
