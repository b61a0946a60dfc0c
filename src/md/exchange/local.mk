md_sources += \
	src/md/exchange/backend.h \
	src/md/exchange/claims.c src/md/exchange/claims.h \
	src/md/exchange/dispatch.c \
	src/md/exchange/exchange.h \
	src/md/exchange/extended.c \
	src/md/exchange/standard.c
