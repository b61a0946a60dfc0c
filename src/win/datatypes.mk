libwraith_la_SOURCES += \
	src/win/copy.h \
	src/win/cursor.c src/win/cursor.h \
	src/win/datatype.c src/win/datatype.h \
	src/win/element.c src/win/element.h \
	src/win/flatten.c src/win/flatten.h \
	src/win/layout.c src/win/layout.h \
	src/win/layout_builder.c src/win/layout_builder.h \
	src/win/layout_pool.c src/win/layout_pool.h \
	src/win/predefined.c src/win/predefined.h \
	src/win/recipe.c src/win/recipe.h
