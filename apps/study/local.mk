CLEANFILES += wraith-study
EXTRA_DIST += apps/study/wraith_study.py

if HAVE_GLOBAL_ARRAYS
bin_SCRIPTS += wraith-study
endif

wraith-study: apps/study/wraith_study.py
	$(AM_V_GEN)cp $(srcdir)/apps/study/wraith_study.py $@ && chmod +x $@
