md_sources += \
	src/md/gpu/affinity.h \
	src/md/gpu/buffers.c \
	src/md/gpu/cuda.c \
	src/md/gpu/cufft.c src/md/gpu/cufft.h \
	src/md/gpu/device.c src/md/gpu/device.h \
	src/md/gpu/gpu.h \
	src/md/gpu/layout.h \
	src/md/gpu/lists.c \
	src/md/gpu/mesh.c src/md/gpu/mesh.h \
	src/md/gpu/nearest.c \
	src/md/gpu/offload.h \
	src/md/gpu/opencl.c \
	src/md/gpu/plan.c \
	src/md/gpu/step.c \
	src/md/gpu/symbols.c src/md/gpu/symbols.h
md_cppflags += -DMD_HAVE_HWLOC $(GPU_CPPFLAGS)
EXTRA_DIST += \
	src/md/gpu/check-cuda.sh \
	src/md/gpu/dialect.cl \
	src/md/gpu/embed.sh \
	src/md/gpu/forces.cl \
	src/md/gpu/kernels.cl \
	src/md/gpu/mesh.cl \
	src/md/gpu/pairs.cl \
	src/md/gpu/search.cl \
	src/md/gpu/slots.cl

# The kernels are part of the program: as source for OpenCL, as machine code for CUDA.
md_gpu_kernels = \
	$(top_srcdir)/src/md/nonbonded/potential.h \
	$(top_srcdir)/src/md/gpu/layout.h \
	$(top_srcdir)/src/md/gpu/dialect.cl \
	$(top_srcdir)/src/md/gpu/pairs.cl \
	$(top_srcdir)/src/md/gpu/slots.cl \
	$(top_srcdir)/src/md/gpu/forces.cl \
	$(top_srcdir)/src/md/gpu/search.cl
md_embed = $(SHELL) $(top_srcdir)/src/md/gpu/embed.sh

BUILT_SOURCES += src/md/gpu/kernels.cl.inc
CLEANFILES += src/md/gpu/kernels.cl.inc src/md/gpu/kernels.fatbin src/md/gpu/kernels.fatbin.inc

src/md/gpu/kernels.cl.inc: $(md_gpu_kernels)
	$(AM_V_GEN)$(MKDIR_P) src/md/gpu && $(md_embed) $(md_gpu_kernels) >$@.new && mv $@.new $@

if HAVE_CUDA
BUILT_SOURCES += src/md/gpu/kernels.fatbin.inc

src/md/gpu/kernels.fatbin.inc: $(md_gpu_kernels) src/md/gpu/mesh.cl src/md/gpu/kernels.cl
	$(AM_V_GEN)$(MKDIR_P) src/md/gpu && \
	$(NVCC) -x cu -fatbin -ftz=true $(NVCCFLAGS) -I$(top_srcdir)/src \
		-o src/md/gpu/kernels.fatbin $(top_srcdir)/src/md/gpu/kernels.cl && \
	$(md_embed) src/md/gpu/kernels.fatbin >$@.new && mv $@.new $@
endif
