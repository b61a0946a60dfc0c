libwraith_la_SOURCES += \
	src/wire/protocol.h \
	src/wire/staging.c src/wire/staging.h
