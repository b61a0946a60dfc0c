libwraith_la_SOURCES += \
	src/ghost/backlog.c src/ghost/backlog.h \
	src/ghost/dispatch.c src/ghost/dispatch.h \
	src/ghost/footprint.h \
	src/ghost/inbox.c src/ghost/inbox.h \
	src/ghost/porter.c src/ghost/porter.h \
	src/ghost/pressure.c src/ghost/pressure.h \
	src/ghost/records.c src/ghost/records.h \
	src/ghost/relay.c src/ghost/relay.h \
	src/ghost/rest.c src/ghost/rest.h \
	src/ghost/screen.c src/ghost/screen.h \
	src/ghost/server.c src/ghost/server.h \
	src/ghost/signals.c src/ghost/signals.h \
	src/ghost/task.c src/ghost/task.h \
	src/ghost/traffic.c src/ghost/traffic.h
