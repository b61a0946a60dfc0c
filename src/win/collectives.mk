libwraith_la_SOURCES += \
	src/win/census.c src/win/census.h \
	src/win/desk.h \
	src/win/meeting.c src/win/meeting.h \
	src/win/mesh.c \
	src/win/reduction.c \
	src/win/round.c src/win/round.h
