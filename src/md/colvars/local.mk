md_sources += \
	src/md/colvars/atom_files.c src/md/colvars/atom_files.h \
	src/md/colvars/bias.c src/md/colvars/bias.h \
	src/md/colvars/buffer.c src/md/colvars/buffer.h \
	src/md/colvars/colvars.h \
	src/md/colvars/component.c src/md/colvars/component.h \
	src/md/colvars/configuration.c \
	src/md/colvars/frame.c src/md/colvars/frame.h \
	src/md/colvars/model.c src/md/colvars/model.h \
	src/md/colvars/options.c src/md/colvars/options.h \
	src/md/colvars/read_atoms.c src/md/colvars/read_atoms.h \
	src/md/colvars/read_bias.c src/md/colvars/read_bias.h \
	src/md/colvars/read_component.c src/md/colvars/read_component.h \
	src/md/colvars/rotation.c src/md/colvars/rotation.h \
	src/md/colvars/section.c src/md/colvars/section.h \
	src/md/colvars/state.c \
	src/md/colvars/step.c \
	src/md/colvars/sums.c src/md/colvars/sums.h \
	src/md/colvars/trajectory.c
