# What other build systems read, the tarball, and the checks that need no Python.
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = wraith.pc

# configure leaves ${prefix} unexpanded in the names of folders, so make fills these files in.
fill_in = sed \
	-e 's|[@]PACKAGE_VERSION@|$(PACKAGE_VERSION)|g' \
	-e 's|[@]prefix@|$(prefix)|g' \
	-e 's|[@]bindir@|$(bindir)|g' \
	-e 's|[@]libdir@|$(libdir)|g' \
	-e 's|[@]pkglibexecdir@|$(pkglibexecdir)|g' \
	-e 's|[@]includedir@|$(includedir)|g' \
	-e 's|[@]MPICC@|$(MPICC)|g' \
	-e 's|[@]MPIFC@|$(MPIFC)|g' \
	-e 's|[@]MPIEXEC@|$(MPIEXEC)|g' \
	-e 's|[@]MPI_FAMILY@|$(MPI_FAMILY)|g' \
	-e 's|[@]HWLOC_LIBS@|$(HWLOC_LIBS)|g' \
	-e 's|[@]LIBS@|$(LIBS)|g'

# $(relative) FROM TO prints the way between two of the installation's folders.
relative = realpath --canonicalize-missing --no-symlinks --relative-to

CLEANFILES += wraith.pc wraith-static.pc

wraith.pc wraith-static.pc: packaging/wraith.pc.in packaging/wraith-static.pc.in Makefile
	$(AM_V_GEN)$(fill_in) -e "s|[@]lib_to_prefix@|$$($(relative) $(libdir) $(prefix))|" \
	    -e "s|[@]lib_to_include@|$$($(relative) $(libdir) $(includedir))|" \
	    $(srcdir)/packaging/$@.in >$@.tmp && mv $@.tmp $@

cmakedir = $(libdir)/cmake/Wraith
cmake_DATA = WraithConfig.cmake WraithConfigVersion.cmake
CLEANFILES += $(cmake_DATA)

WraithConfig.cmake: packaging/WraithConfig.cmake.in Makefile
	$(AM_V_GEN)$(fill_in) $(srcdir)/packaging/$@.in >$@.tmp && mv $@.tmp $@

WraithConfigVersion.cmake: packaging/WraithConfigVersion.cmake.in Makefile
	$(AM_V_GEN)$(fill_in) $(srcdir)/packaging/$@.in >$@.tmp && mv $@.tmp $@

# The two modules differ in one line.
modulesdir = $(datadir)/modulefiles
preloadmoduledir = $(modulesdir)/wraith
toolsmoduledir = $(modulesdir)/wraith-tools
preloadmodule_DATA = modules/wraith/$(PACKAGE_VERSION)
toolsmodule_DATA = modules/wraith-tools/$(PACKAGE_VERSION)
CLEANFILES += $(preloadmodule_DATA) $(toolsmodule_DATA)

$(preloadmodule_DATA) $(toolsmodule_DATA): packaging/modulefile.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(fill_in) -e "s|[@]module@|$$(basename $(@D))|" \
	    -e "s|[@]module_to_prefix@|$$($(relative) $(preloadmoduledir) $(prefix))|" \
	    -e "s|[@]prefix_to_bin@|$$($(relative) $(prefix) $(bindir))|" \
	    -e "s|[@]prefix_to_lib@|$$($(relative) $(prefix) $(libdir))|" \
	    -e "s|[@]prefix_to_man@|$$($(relative) $(prefix) $(mandir))|" \
	    $(srcdir)/packaging/modulefile.in >$@.tmp && mv $@.tmp $@

# Automake drops an EXTRA_DIST whose condition is false, and takes a folder with whatever the build
# and the tests have left in it. So the hook copies the folders, less that litter.
EXTRA_DIST += autogen.sh quickstart CHANGELOG.md CONTRIBUTING.md LICENSE README.md \
	pyproject.toml .ci/run .clang-format .clang-tidy .gitignore
shipped_folders = apps docs examples fortran include man packaging scripts src test
litter = -name __pycache__ -o -name '.*_cache' -o -name .deps -o -name .libs -o -name .dirstamp \
	-o -name '*.o' -o -name '*.lo' -o -name '*.mod' -o -name 'kernels.*.inc' -o -name '*.fatbin' \
	-o -name '*~' -o -name '.*.swp' -o -name '*.orig' -o -name '*.rej'

dist-hook:
	chmod -R u+w $(distdir)
	archive=$$(cd $(distdir) && pwd)/folders.tar && cd $(srcdir) && \
	find $(shipped_folders) \( $(litter) \) -prune -o ! -type d -exec tar -rhf "$$archive" {} +
	cd $(distdir) && tar -xof folders.tar && rm folders.tar

# The tarball is checked with the MPI that it was made with.
AM_DISTCHECK_CONFIGURE_FLAGS = MPICC='$(MPICC)' MPIEXEC='$(MPIEXEC)' MPIFC='$(MPIFC)'

smoke = MPICC='$(MPICC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)' $(SHELL) $(srcdir)/test/smoke.sh

check-local: $(check_SCRIPTS)
	@$(smoke) preloaded ./wraith-run-uninstalled
if HAVE_STATIC
	@$(smoke) static ./wraith-run-uninstalled libwraith.a $(HWLOC_LIBS) $(LIBS)
endif

installcheck-local:
	@$(smoke) preloaded $(bindir)/wraith-run
	@$(smoke) linked $(bindir)/wraith-run -L$(libdir) -Wl,-rpath,$(libdir) -lwraith
	@$(smoke) wraith-bench $(bindir)/wraith-run $(bindir)/wraith-bench --sample-ms 1 latency
if HAVE_STATIC
	@$(smoke) static $(bindir)/wraith-run $(libdir)/libwraith.a $(HWLOC_LIBS) $(LIBS)
endif
if HAVE_GLOBAL_ARRAYS
	@$(smoke) wraith-ga-tensor $(bindir)/wraith-run $(bindir)/wraith-ga-tensor \
	    --occupied 8 --virtual 12 --tile 4 --verify
endif
if HAVE_MD
	@$(smoke) wraith-md $(bindir)/wraith-run $(bindir)/wraith-md --demo 1536 --steps 2 --gpu off
endif
