libwraith_la_SOURCES += \
	src/util/base.h \
	src/util/copy.h \
	src/util/drain.h \
	src/util/extents.c src/util/extents.h \
	src/util/futex.h \
	src/util/global_lock.c src/util/global_lock.h \
	src/util/grequest_stubs.h \
	src/util/host_id.c src/util/host_id.h \
	src/util/info.c src/util/info.h \
	src/util/log.c src/util/log.h \
	src/util/map.c src/util/map.h \
	src/util/process_tree.c src/util/process_tree.h \
	src/util/procfile.c src/util/procfile.h \
	src/util/sanitizer.c \
	src/util/scheduling.h
