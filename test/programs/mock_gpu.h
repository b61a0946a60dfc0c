/* A GPU, and an MPI library that supports it. Link with -rdynamic, so that Wraith finds both.
 *
 * As with CUDA, nobody may load from or store to its addresses. The bytes lie in a shadow, to which
 * the functions here lead the real MPI. */
#ifndef MOCK_GPU_H
#define MOCK_GPU_H

#include "data.h"

#include <dlfcn.h>

#define GPU_START ((char *)0x200000000000)
enum { GPU_BYTES = 64 * MIB };

/* The driver's function, by which Wraith tells that it is loaded. */
int cuPointerGetAttribute(void *data, int attribute, unsigned long long pointer)
{
    (void)data, (void)attribute, (void)pointer;
    abort();
}

static inline void *shadow(const void *address)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)GPU_START;
    return offset < GPU_BYTES ? GPU_START + GPU_BYTES + offset : (void *)address;
}

/* The same sequence of calls gives the same addresses in every rank. */
static inline long *gpu_longs_of(long count, long value)
{
    static long *free_longs;
    if (!free_longs) {
        free_longs = mmap(GPU_START, 2L * GPU_BYTES, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        CHECK((char *)free_longs == GPU_START);
        CHECK_EQUAL(mprotect(shadow(GPU_START), GPU_BYTES, PROT_READ | PROT_WRITE), 0);
    }
    long *longs = free_longs, per_page = getpagesize() / (long)sizeof *longs;
    free_longs += (count / per_page + 1) * per_page;
    fill_longs(shadow(longs), count, value);
    return longs;
}

static inline void *real_function(const char *name)
{
    Dl_info library;
    dladdr((void *)PMPI_Get_version, &library);
    return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

#define REAL(name) ((__typeof__(&(name)))real_function(#name))

#if MPI_VERSION >= 4
#define SENDRECV PMPI_Sendrecv_c
#define REAL_SENDRECV REAL(PMPI_Sendrecv_c)
typedef MPI_Count gpu_count;
#else
#define SENDRECV PMPI_Sendrecv
#define REAL_SENDRECV REAL(PMPI_Sendrecv)
typedef int gpu_count;
#endif

int SENDRECV(const void *sendbuf, gpu_count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
             void *recvbuf, gpu_count recvcount, MPI_Datatype recvtype, int source, int recvtag,
             MPI_Comm comm, MPI_Status *status)
{
    return REAL_SENDRECV(shadow(sendbuf), sendcount, sendtype, dest, sendtag, shadow(recvbuf),
                         recvcount, recvtype, source, recvtag, comm, status);
}

int PMPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                    MPI_Win *win)
{
    return REAL(PMPI_Win_create)(shadow(base), size, disp_unit, info, comm, win);
}

int PMPI_Win_attach(MPI_Win win, void *base, MPI_Aint size)
{
    return REAL(PMPI_Win_attach)(win, shadow(base), size);
}

int PMPI_Win_detach(MPI_Win win, const void *base)
{
    return REAL(PMPI_Win_detach)(win, shadow(base));
}

int PMPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
             int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
             MPI_Win win)
{
    return REAL(PMPI_Put)(shadow(origin_addr), origin_count, origin_datatype, target_rank,
                          (MPI_Aint)shadow((void *)target_disp), target_count, target_datatype,
                          win);
}

#endif
