md_sources += \
	src/md/topology/atom_names.c src/md/topology/atom_names.h \
	src/md/topology/broadcast.c src/md/topology/broadcast.h \
	src/md/topology/force_field.c src/md/topology/force_field.h \
	src/md/topology/graph.c \
	src/md/topology/lone_pairs.c \
	src/md/topology/pair_scales.c \
	src/md/topology/table.c src/md/topology/table.h \
	src/md/topology/term_list.c src/md/topology/term_list.h \
	src/md/topology/terms.c \
	src/md/topology/topology.c src/md/topology/topology.h
