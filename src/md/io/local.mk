md_sources += \
	src/md/io/input_file.c src/md/io/input_file.h \
	src/md/io/text.c src/md/io/text.h \
	src/md/io/word.c src/md/io/word.h
