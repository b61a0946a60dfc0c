libwraith_la_SOURCES += \
	src/target/apply.c src/target/apply.h \
	src/target/attachment.c src/target/attachment.h \
	src/target/coll_state.h \
	src/target/control.h \
	src/target/counters.c src/target/counters.h \
	src/target/latch.h \
	src/target/lock_holder.c src/target/lock_holder.h \
	src/target/mailbox.c src/target/mailbox.h \
	src/target/presence.c src/target/presence.h \
	src/target/region.c src/target/region.h \
	src/target/shelves.c src/target/shelves.h \
	src/target/stripes.c src/target/stripes.h \
	src/target/win_lock.h
