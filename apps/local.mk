bin_SCRIPTS = wraith-run
check_SCRIPTS = wraith-run-uninstalled
CLEANFILES += wraith-run wraith-run-uninstalled
wraith_run_parts = apps/run/wraith-run.in apps/run/allocation.sh apps/run/binding.sh \
	apps/run/check.sh apps/run/environment.sh apps/run/launchers.sh apps/run/layout.sh \
	apps/run/options.sh apps/run/srun.sh
EXTRA_DIST += $(wraith_run_parts)

pkglibexec_PROGRAMS = wraith-check wraith-guard wraith-keeper wraith-plain.so wraith-summarise
wraith_check_SOURCES = apps/run/check.c
wraith_guard_SOURCES = apps/run/guard.c apps/run/pmix_decoy.c apps/run/pmix_decoy.h
wraith_keeper_SOURCES = apps/run/keeper.c
wraith_summarise_SOURCES = apps/run/summarise.c
# Only ever preloaded, so it needs nothing of what libtool does for a library.
wraith_plain_so_SOURCES = apps/run/plain.c src/util/sanitizer.c
wraith_plain_so_CFLAGS = $(AM_CFLAGS) -fPIC
wraith_plain_so_LDFLAGS = -XCClinker -shared -Wl,--as-needed
# The compiler is MPI's, and they have no use for its library.
wraith_guard_LDFLAGS = -Wl,--as-needed
wraith_keeper_LDFLAGS = -Wl,--as-needed
wraith_summarise_LDFLAGS = -Wl,--as-needed

# One file, so that it starts quickly and can be copied.
join_wraith_run = $(AWK) '$$1 != "source" { print; next } \
	{ print ""; while ((getline line <("$(srcdir)/" $$2)) > 0) print line }' \
	$(srcdir)/apps/run/wraith-run.in

wraith-run: $(wraith_run_parts) Makefile
	$(AM_V_GEN)$(join_wraith_run) | $(fill_in) >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@

# For `make check`, with the library and the helpers of the build folder.
wraith-run-uninstalled: $(wraith_run_parts) Makefile
	$(AM_V_GEN)$(join_wraith_run) | sed -e 's|[@]libdir@|$(abs_builddir)/.libs|' \
	    -e 's|[@]pkglibexecdir@|$(abs_builddir)|' -e 's|[@]bindir@|$(abs_builddir)|' | \
	    $(fill_in) >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@

# Not linked with libwraith, so that one binary measures MPI with and without it.
bin_PROGRAMS += wraith-bench
EXTRA_DIST += apps/bench/scaling.py
wraith_bench_SOURCES = \
	apps/bench/bandwidth.c \
	apps/bench/benchmarks.c apps/bench/benchmarks.h \
	apps/bench/compare.c apps/bench/compare.h \
	apps/bench/extensions.c apps/bench/extensions.h \
	apps/bench/get_compute_update.c \
	apps/bench/hot_target.c \
	apps/bench/idle_target.c \
	apps/bench/large_transfer.c \
	apps/bench/latency.c \
	apps/bench/main.c \
	apps/bench/measure.c apps/bench/measure.h \
	apps/bench/message_rate.c \
	apps/bench/options.c apps/bench/options.h \
	apps/bench/overlap.c \
	apps/bench/patterns.c apps/bench/patterns.h \
	apps/bench/ping_pong.c \
	apps/bench/point_to_point.c \
	apps/bench/priority.c \
	apps/bench/process.c apps/bench/process.h \
	apps/bench/results.c apps/bench/results.h \
	apps/bench/window.c apps/bench/window.h \
	apps/bench/window_cost.c
wraith_bench_LDADD = -lm
