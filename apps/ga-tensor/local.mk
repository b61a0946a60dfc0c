if HAVE_GLOBAL_ARRAYS
# Not linked with libwraith, so that one binary runs with and without it.
bin_PROGRAMS += wraith-ga-tensor
wraith_ga_tensor_LDADD = $(GA_LIBS)
wraith_ga_tensor_SOURCES = \
	apps/ga-tensor/contract.c apps/ga-tensor/contract.h \
	apps/ga-tensor/dump.c apps/ga-tensor/dump.h \
	apps/ga-tensor/expression.c apps/ga-tensor/expression.h \
	apps/ga-tensor/failure.c apps/ga-tensor/failure.h \
	apps/ga-tensor/machine.c apps/ga-tensor/machine.h \
	apps/ga-tensor/main.c \
	apps/ga-tensor/options.c apps/ga-tensor/options.h \
	apps/ga-tensor/permute.c apps/ga-tensor/permute.h \
	apps/ga-tensor/plan.c apps/ga-tensor/plan.h \
	apps/ga-tensor/progress.c apps/ga-tensor/progress.h \
	apps/ga-tensor/results.c apps/ga-tensor/results.h \
	apps/ga-tensor/runtime.c apps/ga-tensor/runtime.h \
	apps/ga-tensor/tensor.c apps/ga-tensor/tensor.h \
	apps/ga-tensor/tiling.c apps/ga-tensor/tiling.h \
	apps/ga-tensor/verify.c apps/ga-tensor/verify.h
endif
