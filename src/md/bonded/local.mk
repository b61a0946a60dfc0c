md_sources += \
	src/md/bonded/assign.c \
	src/md/bonded/assignment.h \
	src/md/bonded/blocks.h \
	src/md/bonded/bonded.h \
	src/md/bonded/builder.c \
	src/md/bonded/cmap.c \
	src/md/bonded/extra_term.c src/md/bonded/extra_term.h \
	src/md/bonded/setup.c \
	src/md/bonded/sites.h
