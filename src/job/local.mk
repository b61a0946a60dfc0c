libwraith_la_SOURCES += \
	src/job/address.c src/job/address.h \
	src/job/bell.c src/job/bell.h \
	src/job/binding_plan.c src/job/binding_plan.h \
	src/job/doorbell.c src/job/doorbell.h \
	src/job/draft_abi.h \
	src/job/error.c src/job/error.h \
	src/job/guard.c src/job/guard.h \
	src/job/interface.c src/job/interface.h \
	src/job/job.c src/job/job.h \
	src/job/launch.c src/job/launch.h \
	src/job/native.c src/job/native.h \
	src/job/parting.c src/job/parting.h \
	src/job/placement.c src/job/placement.h \
	src/job/progress.c src/job/progress.h \
	src/job/settings.c src/job/settings.h \
	src/job/startup.c src/job/startup.h \
	src/job/stuck.c src/job/stuck.h \
	src/job/watchdog.c src/job/watchdog.h \
	src/job/window_comm.c src/job/window_comm.h
