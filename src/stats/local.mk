libwraith_la_SOURCES += \
	src/stats/attendance.c src/stats/attendance.h \
	src/stats/clocks.c src/stats/clocks.h \
	src/stats/gather.h \
	src/stats/output.c src/stats/output.h \
	src/stats/report.c src/stats/report.h \
	src/stats/report_json.c \
	src/stats/report_summary.c \
	src/stats/stats.c src/stats/stats.h \
	src/stats/trace.c src/stats/trace.h \
	src/stats/trace_file.c
