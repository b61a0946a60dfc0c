md_sources += \
	src/md/engine/dynamics.c \
	src/md/engine/engine.c src/md/engine/engine.h \
	src/md/engine/minimize.c \
	src/md/engine/pme_bench.c \
	src/md/engine/report.c src/md/engine/report.h \
	src/md/engine/run.c src/md/engine/run.h
