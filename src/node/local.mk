libwraith_la_SOURCES += \
	src/node/ancestry.c src/node/ancestry.h \
	src/node/base.h \
	src/node/clocks.c src/node/clocks.h \
	src/node/doorbell.c src/node/doorbell.h \
	src/node/drain.h \
	src/node/error.c src/node/error.h \
	src/node/guard.c src/node/guard.h \
	src/node/identity.c src/node/identity.h \
	src/node/info.c src/node/info.h \
	src/node/job.c src/node/job.h \
	src/node/launch.c src/node/launch.h \
	src/node/log.c src/node/log.h \
	src/node/map.c src/node/map.h \
	src/node/output.c src/node/output.h \
	src/node/placement.c src/node/placement.h \
	src/node/procfile.c src/node/procfile.h \
	src/node/report.c src/node/report.h \
	src/node/report_json.c \
	src/node/report_summary.c \
	src/node/seating.c src/node/seating.h \
	src/node/settings.c src/node/settings.h \
	src/node/stuck.c src/node/stuck.h \
	src/node/tally.c src/node/tally.h \
	src/node/trace.c src/node/trace.h \
	src/node/trace_file.c \
	src/node/vigil.c src/node/vigil.h \
	src/node/wait.c src/node/wait.h
