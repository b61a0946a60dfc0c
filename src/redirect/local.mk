libwraith_la_SOURCES += \
	src/redirect/active.c \
	src/redirect/arrival.c src/redirect/arrival.h \
	src/redirect/batch.c src/redirect/batch.h \
	src/redirect/bounce.c src/redirect/bounce.h \
	src/redirect/channel.c src/redirect/channel.h \
	src/redirect/check.c src/redirect/check.h \
	src/redirect/chunk.c src/redirect/chunk.h \
	src/redirect/closing.c src/redirect/closing.h \
	src/redirect/collective.c src/redirect/collective.h \
	src/redirect/completion.c src/redirect/completion.h \
	src/redirect/convoy.c src/redirect/convoy.h \
	src/redirect/epoch.c src/redirect/epoch.h \
	src/redirect/flight.c src/redirect/flight.h \
	src/redirect/leniency.h \
	src/redirect/link.c src/redirect/link.h \
	src/redirect/lock.c src/redirect/lock.h \
	src/redirect/manifest.c src/redirect/manifest.h \
	src/redirect/operation.c src/redirect/operation.h \
	src/redirect/passive.c \
	src/redirect/precedent.c src/redirect/precedent.h \
	src/redirect/progress.c src/redirect/progress.h \
	src/redirect/remote.c src/redirect/remote.h \
	src/redirect/transfer.c src/redirect/transfer.h
