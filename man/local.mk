man1_MANS = wraith-run.1 wraith-bench.1
dist_man3_MANS = man/wraith.3
man7_MANS = wraith.7

if HAVE_GLOBAL_ARRAYS
man1_MANS += wraith-ga-tensor.1 wraith-study.1
endif
if HAVE_MD
man1_MANS += wraith-md.1 wraith-md-kernels.1
endif

# A page is its template with tables of the reference filled in, so that each option stands once.
man_sources = man/fill_tables.awk \
	man/wraith.7.in docs/reference/settings.md \
	man/wraith-run.1.in docs/reference/wraith-run.md \
	man/wraith-bench.1.in docs/reference/wraith-bench.md \
	man/wraith-ga-tensor.1.in docs/reference/wraith-ga-tensor.md \
	man/wraith-study.1.in docs/reference/wraith-study.md \
	man/wraith-md.1.in docs/reference/wraith-md.md \
	man/wraith-md-kernels.1.in docs/reference/wraith-md-kernels.md
CLEANFILES += $(man1_MANS) $(man7_MANS)

$(man1_MANS) $(man7_MANS): $(man_sources)
	$(AM_V_GEN)LC_ALL=C $(AWK) -v reference=$(srcdir)/docs/reference \
	    -f $(srcdir)/man/fill_tables.awk $(srcdir)/man/$@.in >$@.tmp && mv $@.tmp $@

# Each function of wraith.h gets a page that leads to that one.
list_functions = sed -n 's/^[a-z].*[ *]\(wraith_[a-z_]*\)(.*/\1/p' $(srcdir)/include/wraith.h

install-data-hook:
	for name in $$($(list_functions)); do \
	    page="$(DESTDIR)$(man3dir)/$$name.3"; \
	    echo '.so man3/wraith.3' >"$$page" && chmod 644 "$$page" || exit; \
	done

uninstall-hook:
	for name in $$($(list_functions)); do rm -f "$(DESTDIR)$(man3dir)/$$name.3"; done
