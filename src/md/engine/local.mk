md_sources += \
	src/md/engine/atoms.c src/md/engine/atoms.h \
	src/md/engine/balance.c src/md/engine/balance.h \
	src/md/engine/dynamics.c \
	src/md/engine/engine.c src/md/engine/engine.h \
	src/md/engine/fault.c src/md/engine/fault.h \
	src/md/engine/forces.c src/md/engine/forces.h \
	src/md/engine/grid.c src/md/engine/grid.h \
	src/md/engine/home.c src/md/engine/home.h \
	src/md/engine/integrate.c src/md/engine/integrate.h \
	src/md/engine/layout.c src/md/engine/layout.h \
	src/md/engine/measure.c src/md/engine/measure.h \
	src/md/engine/migrate.c src/md/engine/migrate.h \
	src/md/engine/minimize.c \
	src/md/engine/piston.c src/md/engine/piston.h \
	src/md/engine/plan.c src/md/engine/plan.h \
	src/md/engine/pme_bench.c \
	src/md/engine/refine.c src/md/engine/refine.h \
	src/md/engine/report.c src/md/engine/report.h \
	src/md/engine/schedule.c src/md/engine/schedule.h \
	src/md/engine/sight.c src/md/engine/sight.h \
	src/md/engine/state.h \
	src/md/engine/work.c src/md/engine/work.h
