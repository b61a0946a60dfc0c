libwraith_la_SOURCES += \
	src/redirect/active.c \
	src/redirect/balance.c src/redirect/balance.h \
	src/redirect/batch.c src/redirect/batch.h \
	src/redirect/batch_repeat.c src/redirect/batch_repeat.h \
	src/redirect/batch_results.c src/redirect/batch_results.h \
	src/redirect/bounce.c src/redirect/bounce.h \
	src/redirect/carry.c src/redirect/carry.h \
	src/redirect/channel.c src/redirect/channel.h \
	src/redirect/check.c src/redirect/check.h \
	src/redirect/chunk.c src/redirect/chunk.h \
	src/redirect/closing.c src/redirect/closing.h \
	src/redirect/collective.c src/redirect/collective.h \
	src/redirect/counter_wait.c src/redirect/counter_wait.h \
	src/redirect/credits.c src/redirect/credits.h \
	src/redirect/direct.c src/redirect/direct.h \
	src/redirect/dispatch.c src/redirect/dispatch.h \
	src/redirect/epoch.c src/redirect/epoch.h \
	src/redirect/exposure.c src/redirect/exposure.h \
	src/redirect/grequest.c src/redirect/grequest.h \
	src/redirect/issue.c src/redirect/issue.h \
	src/redirect/lease.h \
	src/redirect/lock.c src/redirect/lock.h \
	src/redirect/mail.c src/redirect/mail.h \
	src/redirect/native_rma.c src/redirect/native_rma.h \
	src/redirect/offer.c src/redirect/offer.h \
	src/redirect/operation.h \
	src/redirect/origin.c src/redirect/origin.h \
	src/redirect/passive.c \
	src/redirect/pending.c src/redirect/pending.h \
	src/redirect/request.c src/redirect/request.h \
	src/redirect/revoke.c src/redirect/revoke.h \
	src/redirect/route.c src/redirect/route.h \
	src/redirect/shelving.c src/redirect/shelving.h \
	src/redirect/slot.c src/redirect/slot.h \
	src/redirect/stream.h \
	src/redirect/transfer.c src/redirect/transfer.h \
	src/redirect/trust.h
