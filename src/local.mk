lib_LTLIBRARIES = libwraith.la
libwraith_la_SOURCES = src/shim/version.c
