/* Batches of complex Fourier transforms of one length, on FFTW.
 *
 * FFTW is fast for the lengths that it has straight-line code for, and for multiples of 16 into
 * rows. Otherwise it vectorises within each transform, and does that poorly. Such a length is split
 * here into two of the fast ones, which are vectorised across the batch. Plans are estimated, not
 * timed, so that the same input gives the same bits. */
#ifndef MD_PME_FOURIER_H
#define MD_PME_FOURIER_H

#include "md/pme/kernels.h"

/* In complex numbers. */
struct steps {
    int along;  /* from one point of a transform to the next */
    int across; /* from one transform to the next */
};

struct fourier;

/* `count` is a multiple of 4. Arrays are aligned as allocate() does it, to at least 32 bytes. */
struct fourier *fourier_create(const struct solve_kernels *kernels, int length, int count,
                               struct steps from, struct steps to, bool backward);
void fourier_destroy(struct fourier *fourier);

/* Not normalised. It may overwrite `from`, and `spare`, which has room for the whole batch. Threads
 * may share a plan. */
void fourier_run(const struct fourier *fourier, float *from, float *to, float *spare);

#endif
