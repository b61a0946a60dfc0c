libwraith_la_SOURCES += \
	src/win/counter_array.c src/win/counter_array.h \
	src/win/create.c src/win/create.h \
	src/win/eligible.c src/win/eligible.h \
	src/win/handle.c src/win/handle.h \
	src/win/hints.c src/win/hints.h \
	src/win/native_win.c src/win/native_win.h \
	src/win/rank_map.c src/win/rank_map.h \
	src/win/sync_msg.c src/win/sync_msg.h \
	src/win/target_table.c src/win/target_table.h \
	src/win/window.h
