libwraith_la_SOURCES += \
	src/ghost/backlog.c src/ghost/backlog.h \
	src/ghost/batch_apply.c src/ghost/batch_apply.h \
	src/ghost/coll_server.c src/ghost/coll_server.h \
	src/ghost/footprint.h \
	src/ghost/ghost.c src/ghost/ghost.h \
	src/ghost/idle.c src/ghost/idle.h \
	src/ghost/inbox.c src/ghost/inbox.h \
	src/ghost/load.c src/ghost/load.h \
	src/ghost/lock_server.c src/ghost/lock_server.h \
	src/ghost/partitions.c src/ghost/partitions.h \
	src/ghost/rank_server.c src/ghost/rank_server.h \
	src/ghost/server.c src/ghost/server.h \
	src/ghost/signals.c src/ghost/signals.h \
	src/ghost/sleepers.c src/ghost/sleepers.h \
	src/ghost/task.c src/ghost/task.h \
	src/ghost/traffic.c src/ghost/traffic.h \
	src/ghost/validate.c src/ghost/validate.h
