#include "md/pme/fourier.h"

#include "md/base/fatal.h"
#include "md/base/memory.h"

#include <fftw3.h>
#include <stdlib.h>

/* For length = a b, point b i + j and frequency k + a l (Cooley and Tukey):
 *
 *     X(k + a l) = sum over j of w_b^(j l) w^(j k) (sum over i of w_a^(i k) x(b i + j))
 *
 * The inner sums lie in the spare array as [k][j][transform]. */
struct fourier {
    const struct solve_kernels *kernels;
    int length, count;
    fftwf_plan inner, outer; /* `outer` is NULL if the length is not split */
    float *twiddles;         /* w^(j k), as [k][j] */
};

static bool is_fast(int length)
{
    return length <= 16 || length == 20 || length == 25 || length == 32 || length == 64 ||
           length == 128;
}

/* Returns b, or 1 if the length is best left whole. */
static int choose_split(int length, bool into_rows)
{
    if (is_fast(length) || (into_rows && length % 16 == 0))
        return 1;
    for (int factor = (int)sqrt(length); factor > 1; factor--)
        if (length % factor == 0 && is_fast(factor) && is_fast(length / factor))
            return factor;
    return 1;
}

/* An estimate looks only at the arrays' alignment, and at whether they are the same. */
static fftwf_plan plan(fftwf_iodim along, fftwf_iodim outer, fftwf_iodim inner, int sign)
{
    _Alignas(64) fftwf_complex from[8], to[8];
    fftwf_plan made = fftwf_plan_guru_dft(1, &along, 2, (fftwf_iodim[]){outer, inner}, from, to,
                                          sign, FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
    if (!made)
        die("FFTW cannot plan a transform of %d points.", along.n);
    return made;
}

struct fourier *fourier_create(const struct solve_kernels *kernels, int length, int count,
                               struct steps from, struct steps to, bool backward)
{
    struct fourier *fourier = allocate(1, sizeof *fourier);
    *fourier = (struct fourier){.kernels = kernels, .length = length, .count = count};
    int sign = backward ? FFTW_BACKWARD : FFTW_FORWARD;
    int b = choose_split(length, to.along == 1), a = length / b;
    if (b == 1) {
        fourier->inner = plan((fftwf_iodim){length, from.along, to.along}, (fftwf_iodim){1, 0, 0},
                              (fftwf_iodim){count, from.across, to.across}, sign);
        return fourier;
    }

    fourier->inner =
        plan((fftwf_iodim){a, b * from.along, b * count}, (fftwf_iodim){b, from.along, count},
             (fftwf_iodim){count, from.across, 1}, sign);
    fourier->outer =
        plan((fftwf_iodim){b, count, a * to.along}, (fftwf_iodim){a, b * count, to.along},
             (fftwf_iodim){count, 1, to.across}, sign);
    float *twiddle = fourier->twiddles = allocate(length, 2 * sizeof(float));
    for (int k = 0; k < a; k++)
        for (int j = 0; j < b; j++) {
            *twiddle++ = (float)cos(2 * M_PI * j * k / length);
            *twiddle++ = (float)sin(2 * M_PI * j * k / length * sign);
        }
    return fourier;
}

void fourier_destroy(struct fourier *fourier)
{
    fftwf_destroy_plan(fourier->inner);
    if (fourier->outer)
        fftwf_destroy_plan(fourier->outer);
    free(fourier->twiddles);
    free(fourier);
}

void fourier_run(const struct fourier *fourier, float *from, float *to, float *spare)
{
    fftwf_execute_dft(fourier->inner, (fftwf_complex *)from,
                      (fftwf_complex *)(fourier->outer ? spare : to));
    if (!fourier->outer)
        return;
    fourier->kernels->turn_rows(spare, fourier->length, fourier->count, fourier->twiddles);
    fftwf_execute_dft(fourier->outer, (fftwf_complex *)spare, (fftwf_complex *)to);
}
