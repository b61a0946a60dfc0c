md_sources += \
	src/md/balance/balance.c src/md/balance/balance.h \
	src/md/balance/refine.c src/md/balance/refine.h
