libwraith_la_SOURCES += \
	src/shim/callbacks.c src/shim/callbacks.h \
	src/shim/casper.c \
	src/shim/counted.h \
	src/shim/cxx.c src/shim/cxx.h \
	src/shim/dynamic.c src/shim/dynamic.h \
	src/shim/extensions.c \
	src/shim/fortran.c \
	src/shim/host.c src/shim/host.h \
	src/shim/imports.c src/shim/imports.h \
	src/shim/init.c src/shim/init.h \
	src/shim/libraries.c src/shim/libraries.h \
	src/shim/lifetime.c src/shim/lifetime.h \
	src/shim/operations.c \
	src/shim/passage.c src/shim/passage.h \
	src/shim/process_sets.c \
	src/shim/requests.c \
	src/shim/restart.c src/shim/restart.h \
	src/shim/synchronisation.c \
	src/shim/version.c \
	src/shim/watch.h \
	src/shim/window_queries.c \
	src/shim/windows.c \
	src/shim/world.c src/shim/world.h
