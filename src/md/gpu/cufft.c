#include "md/gpu/cufft.h"

#include <stdio.h>
#include <stdlib.h>

#include "md/base/memory.h"
#include "md/gpu/device.h"
#include "md/gpu/symbols.h"

/* From NVIDIA's cufft.h, which a toolkit need not have. Each function returns 0 for success. */
enum { REAL_TO_COMPLEX = 0x2a, COMPLEX_TO_REAL = 0x2c };

static struct {
    int (*cufftPlan3d)(int *plan, int x, int y, int z, int type);
    int (*cufftSetStream)(int plan, void *stream);
    int (*cufftExecR2C)(int plan, uintptr_t from, uintptr_t to);
    int (*cufftExecC2R)(int plan, uintptr_t from, uintptr_t to);
    int (*cufftDestroy)(int plan);
} api;

struct cufft {
    int plan_count;
    int plans[2]; /* backward and forward */
};

static bool plan(struct cufft *cufft, const int size[3], void *stream, char *error,
                 size_t error_size)
{
    int status = 0;
    for (int forward = 0; forward < 2 && status == 0; forward++) {
        status = api.cufftPlan3d(&cufft->plans[forward], size[0], size[1], size[2],
                                 forward ? REAL_TO_COMPLEX : COMPLEX_TO_REAL);
        if (status == 0)
            status = api.cufftSetStream(cufft->plans[cufft->plan_count++], stream);
    }
    snprintf(error, error_size, "cuFFT cannot plan for the grid (its error %d)", status);
    return status == 0;
}

struct cufft *cufft_create(const int size[3], void *stream, char *error, size_t error_size)
{
    /* Those of CUDA 13, of 11 and 12, and the usual place of a toolkit that is not on the path. One
     * that is newer than the driver loads, but cannot plan. */
    static const char *const names[] = {"libcufft.so.12", "libcufft.so.11", "libcufft.so.10",
                                        "libcufft.so", "/usr/local/cuda/lib64/libcufft.so"};
    const struct symbol symbols[] = {SYMBOL_ENTRY(cufftPlan3d) SYMBOL_ENTRY(cufftSetStream)
                                         SYMBOL_ENTRY(cufftExecR2C) SYMBOL_ENTRY(cufftExecC2R)
                                             SYMBOL_ENTRY(cufftDestroy){0}};
    snprintf(error, error_size, "libcufft.so is not on LD_LIBRARY_PATH");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (!symbols_load(names[i], "cuFFT", symbols, NULL, 0))
            continue;
        struct cufft *cufft = allocate(1, sizeof *cufft);
        if (plan(cufft, size, stream, error, error_size))
            return cufft;
        cufft_destroy(cufft);
    }
    return NULL;
}

void cufft_destroy(struct cufft *cufft)
{
    for (int i = 0; cufft && i < cufft->plan_count; i++)
        api.cufftDestroy(cufft->plans[i]);
    free(cufft);
}

void cufft_run(const struct cufft *cufft, uintptr_t grid, uintptr_t waves, bool forward)
{
    int status = forward ? api.cufftExecR2C(cufft->plans[forward], grid, waves)
                         : api.cufftExecC2R(cufft->plans[forward], waves, grid);
    if (status == 0)
        return;
    char reason[32];
    snprintf(reason, sizeof reason, "error %d", status);
    device_fail("cuFFT", "a transform", reason);
}
