md_sources += \
	src/md/domain/layout.c src/md/domain/layout.h \
	src/md/domain/migrate.c src/md/domain/migrate.h \
	src/md/domain/plan.c src/md/domain/plan.h
