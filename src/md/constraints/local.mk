md_sources += \
	src/md/constraints/constraints.c \
	src/md/constraints/constraints.h \
	src/md/constraints/groups.h \
	src/md/constraints/odd.c \
	src/md/constraints/triples.h
