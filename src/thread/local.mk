libwraith_la_SOURCES += \
	src/thread/affinity.c src/thread/affinity.h \
	src/thread/attribute_veto.c src/thread/attribute_veto.h \
	src/thread/demand.c src/thread/demand.h \
	src/thread/file_pointer.c src/thread/file_pointer.h \
	src/thread/file_queue.c src/thread/file_queue.h \
	src/thread/first_pause.c src/thread/first_pause.h \
	src/thread/naps.c src/thread/naps.h \
	src/thread/native_lock.c src/thread/native_lock.h \
	src/thread/ringing.c src/thread/ringing.h \
	src/thread/thread.c src/thread/thread.h \
	src/thread/tracking.c src/thread/tracking.h \
	src/thread/turn.c src/thread/turn.h
