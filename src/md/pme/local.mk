md_sources += \
	src/md/pme/bricks.c \
	src/md/pme/fourier.c src/md/pme/fourier.h \
	src/md/pme/kernels.h \
	src/md/pme/layout.c src/md/pme/layout.h \
	src/md/pme/pme.h \
	src/md/pme/routes.c src/md/pme/routes.h \
	src/md/pme/splines.c \
	src/md/pme/state.h \
	src/md/pme/step.c \
	src/md/pme/transform.c
