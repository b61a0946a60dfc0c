md_sources += \
	src/md/tcl/command.c src/md/tcl/command.h \
	src/md/tcl/geometry.c src/md/tcl/geometry.h \
	src/md/tcl/interpreter.c src/md/tcl/interpreter.h \
	src/md/tcl/tcl_bc.c src/md/tcl/tcl_bc.h \
	src/md/tcl/tcl_forces.c src/md/tcl/tcl_forces.h \
	src/md/tcl/vectors.c src/md/tcl/vectors.h
