EXTRA_DIST += apps/pme-rma/benchmark.py apps/pme-rma/kernel_cycles.py apps/pme-rma/references.py

if HAVE_MD
# Not linked with libwraith, so that one binary runs with and without it.
bin_PROGRAMS += wraith-md
wraith_md_CPPFLAGS = $(md_cppflags)
wraith_md_CFLAGS = $(md_cflags)
wraith_md_LDADD = libmd.la
wraith_md_SOURCES = \
	apps/pme-rma/driver.c apps/pme-rma/driver.h \
	apps/pme-rma/job.c apps/pme-rma/job.h \
	apps/pme-rma/main.c \
	apps/pme-rma/namd_options.c apps/pme-rma/namd_options.h \
	apps/pme-rma/options.c apps/pme-rma/options.h \
	apps/pme-rma/requests.c apps/pme-rma/requests.h
endif
