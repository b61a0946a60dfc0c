md_sources += \
	src/md/output/averages.c src/md/output/averages.h \
	src/md/output/colvars_files.c src/md/output/colvars_files.h \
	src/md/output/dcd.c src/md/output/dcd.h \
	src/md/output/file.c src/md/output/file.h \
	src/md/output/file_set.c src/md/output/file_set.h \
	src/md/output/log.c src/md/output/log.h \
	src/md/output/output.h \
	src/md/output/progress.c src/md/output/progress.h \
	src/md/output/state.c src/md/output/state.h \
	src/md/output/stream.c src/md/output/stream.h \
	src/md/output/writer.c src/md/output/writer.h
