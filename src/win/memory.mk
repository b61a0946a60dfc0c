libwraith_la_SOURCES += \
	src/memory/arena.c src/memory/arena.h \
	src/memory/cgroup.c src/memory/cgroup.h \
	src/util/extents.c src/util/extents.h \
	src/memory/headroom.c src/memory/headroom.h \
	src/memory/heap.c src/memory/heap.h \
	src/memory/numa.c src/memory/numa.h \
	src/memory/resident.c src/memory/resident.h \
	src/memory/snapshot.c src/memory/snapshot.h \
	src/memory/view.c src/memory/view.h
