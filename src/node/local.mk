libwraith_la_SOURCES += \
	src/util/process_tree.c src/util/process_tree.h \
	src/util/base.h \
	src/stats/clocks.c src/stats/clocks.h \
	src/job/doorbell.c src/job/doorbell.h \
	src/util/drain.h \
	src/job/error.c src/job/error.h \
	src/util/global_lock.c src/util/global_lock.h \
	src/util/host_id.c src/util/host_id.h \
	src/util/info.c src/util/info.h \
	src/job/job.c src/job/job.h \
	src/job/launch.c src/job/launch.h \
	src/util/log.c src/util/log.h \
	src/util/map.c src/util/map.h \
	src/stats/output.c src/stats/output.h \
	src/job/placement.c src/job/placement.h \
	src/util/procfile.c src/util/procfile.h \
	src/stats/report.c src/stats/report.h \
	src/stats/report_json.c \
	src/stats/report_summary.c \
	src/job/binding_plan.c src/job/binding_plan.h \
	src/job/settings.c src/job/settings.h \
	src/job/stuck.c src/job/stuck.h \
	src/stats/stats.c src/stats/stats.h \
	src/stats/trace.c src/stats/trace.h \
	src/stats/trace_file.c \
	src/job/watchdog.c src/job/watchdog.h \
	src/job/progress.c src/job/progress.h
