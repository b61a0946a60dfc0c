dist_man1_MANS = man/wraith-run.1 man/wraith-bench.1
dist_man3_MANS = man/wraith.3
dist_man7_MANS = man/wraith.7

if HAVE_GLOBAL_ARRAYS
dist_man1_MANS += man/wraith-ga-tensor.1 man/wraith-study.1
endif
if HAVE_MD
dist_man1_MANS += man/wraith-md.1 man/wraith-md-kernels.1
endif

# Each function of wraith.h gets a page that leads to that one.
list_functions = sed -n 's/^[a-z].*[ *]\(wraith_[a-z_]*\)(.*/\1/p' $(srcdir)/include/wraith.h

install-data-hook:
	for name in $$($(list_functions)); do \
	    page="$(DESTDIR)$(man3dir)/$$name.3"; \
	    echo '.so man3/wraith.3' >"$$page" && chmod 644 "$$page" || exit; \
	done

uninstall-hook:
	for name in $$($(list_functions)); do rm -f "$(DESTDIR)$(man3dir)/$$name.3"; done
