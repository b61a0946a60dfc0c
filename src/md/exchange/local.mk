md_sources += \
	src/md/exchange/backend.h \
	src/md/exchange/exchange.c src/md/exchange/exchange.h \
	src/md/exchange/extended.c src/md/exchange/standard.c
