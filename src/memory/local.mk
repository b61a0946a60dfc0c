libwraith_la_SOURCES += \
	src/memory/access.c src/memory/access.h \
	src/memory/arena.c src/memory/arena.h \
	src/memory/cgroup.c src/memory/cgroup.h \
	src/memory/device.c src/memory/device.h \
	src/memory/handover.c src/memory/handover.h \
	src/memory/headroom.c src/memory/headroom.h \
	src/memory/heap.c src/memory/heap.h \
	src/memory/interval_tree.c src/memory/interval_tree.h \
	src/memory/mappings.c src/memory/mappings.h \
	src/memory/numa.c src/memory/numa.h \
	src/memory/resident.c src/memory/resident.h \
	src/memory/snapshot.c src/memory/snapshot.h \
	src/memory/view.c src/memory/view.h
