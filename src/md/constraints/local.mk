md_sources += \
	src/md/constraints/constraints.c src/md/constraints/constraints.h \
	src/md/constraints/general.c \
	src/md/constraints/groups.h \
	src/md/constraints/triples.h
