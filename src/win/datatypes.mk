libwraith_la_SOURCES += \
	src/util/copy.h \
	src/datatype/cursor.c src/datatype/cursor.h \
	src/datatype/datatype.c src/datatype/datatype.h \
	src/datatype/element.c src/datatype/element.h \
	src/datatype/flatten.c src/datatype/flatten.h \
	src/datatype/layout.c src/datatype/layout.h \
	src/datatype/layout_builder.c src/datatype/layout_builder.h \
	src/datatype/layout_pool.c src/datatype/layout_pool.h \
	src/datatype/predefined.c src/datatype/predefined.h \
	src/datatype/contents.c src/datatype/contents.h
