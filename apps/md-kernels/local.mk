if HAVE_MD
bin_PROGRAMS += wraith-md-kernels
wraith_md_kernels_SOURCES = \
	apps/md-kernels/bench.c \
	apps/md-kernels/check.c \
	apps/md-kernels/driver.c \
	apps/md-kernels/driver.h \
	apps/md-kernels/main.c \
	apps/md-kernels/sample.c \
	apps/md-kernels/sample.h \
	apps/md-kernels/tasks.h
wraith_md_kernels_CPPFLAGS = $(md_cppflags)
wraith_md_kernels_CFLAGS = $(md_cflags)
wraith_md_kernels_LDADD = libmd.la
endif
