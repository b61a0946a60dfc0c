md_sources += \
	src/md/exchange/claims.c src/md/exchange/claims.h \
	src/md/exchange/backend.h \
	src/md/exchange/exchange.c src/md/exchange/exchange.h \
	src/md/exchange/extended.c src/md/exchange/standard.c
