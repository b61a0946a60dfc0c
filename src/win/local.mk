libwraith_la_SOURCES += \
	src/win/access.c src/win/access.h \
	src/win/apply.c src/win/apply.h \
	src/win/attachment.c src/win/attachment.h \
	src/win/control.h \
	src/win/counters.c src/win/counters.h \
	src/win/create.c src/win/create.h \
	src/win/device.c src/win/device.h \
	src/win/eligible.c src/win/eligible.h \
	src/win/hints.c src/win/hints.h \
	src/win/interval_tree.c src/win/interval_tree.h \
	src/win/keeper.c src/win/keeper.h \
	src/win/latch.h \
	src/win/ledger.c src/win/ledger.h \
	src/win/notice.c src/win/notice.h \
	src/win/protocol.c src/win/protocol.h \
	src/win/region.c src/win/region.h \
	src/win/roster.c src/win/roster.h \
	src/win/staging.c src/win/staging.h \
	src/win/stripes.c src/win/stripes.h \
	src/win/turnstile.h \
	src/win/window.h
