md_sources += \
	src/md/readers/amber.c \
	src/md/readers/binary.c src/md/readers/binary.h \
	src/md/readers/charmm.c \
	src/md/readers/extra_bonds.c src/md/readers/extra_bonds.h \
	src/md/readers/inpcrd.c src/md/readers/inpcrd.h \
	src/md/readers/pdb.c src/md/readers/pdb.h \
	src/md/readers/pdb_columns.c src/md/readers/pdb_columns.h \
	src/md/readers/prmtop.c src/md/readers/prmtop.h \
	src/md/readers/psf.c \
	src/md/readers/source.c src/md/readers/source.h \
	src/md/readers/structure.h \
	src/md/readers/xplor.c \
	src/md/readers/xsc.c src/md/readers/xsc.h
