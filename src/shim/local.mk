libwraith_la_SOURCES += \
	src/shim/attributes.c \
	src/shim/barrier.c src/shim/barrier.h \
	src/shim/blocking.c \
	src/shim/callbacks.c src/shim/callbacks.h \
	src/shim/casper.c \
	src/shim/cxx.c src/shim/cxx.h \
	src/shim/dynamic.c src/shim/dynamic.h \
	src/shim/extensions.c \
	src/shim/file_io.c \
	src/shim/fortran.c \
	src/shim/fortran_handles.h \
	src/shim/gate.c src/shim/gate.h \
	src/shim/imports.c src/shim/imports.h \
	src/shim/init.c \
	src/shim/late_libraries.c src/shim/late_libraries.h \
	src/shim/libraries.c src/shim/libraries.h \
	src/shim/lifetime.c src/shim/lifetime.h \
	src/shim/mpi_headers.h \
	src/shim/mpich_segment.c src/shim/mpich_segment.h \
	src/shim/native_check.c src/shim/native_check.h \
	src/shim/native_link.c src/shim/native_link.h \
	src/shim/operation_forms.h \
	src/shim/operations.c \
	src/shim/passthrough.c src/shim/passthrough.h \
	src/shim/process_sets.c \
	src/shim/rank.c src/shim/rank.h \
	src/shim/requests.c \
	src/shim/restart.c src/shim/restart.h \
	src/shim/stubs.c src/shim/stubs.h \
	src/shim/synchronisation.c \
	src/shim/thread_level.c src/shim/thread_level.h \
	src/shim/timing.h \
	src/shim/unwrapped.c src/shim/unwrapped.h \
	src/shim/version.c \
	src/shim/waiting.c src/shim/waiting.h \
	src/shim/weak_libraries.h \
	src/shim/window_queries.c \
	src/shim/windows.c \
	src/shim/world.c src/shim/world.h
