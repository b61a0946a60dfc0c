libwraith_la_SOURCES += \
	src/win/arena.c src/win/arena.h \
	src/win/cgroup.c src/win/cgroup.h \
	src/win/extents.c src/win/extents.h \
	src/win/headroom.c src/win/headroom.h \
	src/win/heap.c src/win/heap.h \
	src/win/numa.c src/win/numa.h \
	src/win/resident.c src/win/resident.h \
	src/win/snapshot.c src/win/snapshot.h \
	src/win/view.c src/win/view.h
