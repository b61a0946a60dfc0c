md_sources += \
	src/md/input/binary.c src/md/input/binary.h \
	src/md/input/charmm.c \
	src/md/input/commands.c src/md/input/commands.h \
	src/md/input/configuration.c src/md/input/configuration.h \
	src/md/input/demo.c src/md/input/demo.h \
	src/md/input/force_field.c src/md/input/force_field.h \
	src/md/input/graph.c \
	src/md/input/keywords.c src/md/input/keywords.h \
	src/md/input/load.c src/md/input/load.h \
	src/md/input/marks.c src/md/input/marks.h \
	src/md/input/other_keywords.c \
	src/md/input/pdb.c src/md/input/pdb.h \
	src/md/input/psf.c \
	src/md/input/script.c src/md/input/script.h \
	src/md/input/settle.c \
	src/md/input/share.c src/md/input/share.h \
	src/md/input/source.c src/md/input/source.h \
	src/md/input/stored.c src/md/input/stored.h \
	src/md/input/table.c src/md/input/table.h \
	src/md/input/term_list.c src/md/input/term_list.h \
	src/md/input/terms.c \
	src/md/input/text.c src/md/input/text.h \
	src/md/input/topology.c src/md/input/topology.h \
	src/md/input/word.c src/md/input/word.h \
	src/md/input/xplor.c \
	src/md/input/xsc.c src/md/input/xsc.h
