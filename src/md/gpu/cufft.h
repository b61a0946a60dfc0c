/* Three-dimensional transforms of a real grid by cuFFT, which is loaded when it is first wanted. */
#ifndef MD_GPU_CUFFT_H
#define MD_GPU_CUFFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cufft;

/* For the current context and one of its streams. Returns NULL, with a message, if it cannot. */
struct cufft *cufft_create(const int size[3], void *stream, char *error, size_t error_size);
void cufft_destroy(struct cufft *cufft);

/* Between two addresses on the device. Neither direction scales, and the backward one spoils the
 * waves. */
void cufft_run(const struct cufft *cufft, uintptr_t grid, uintptr_t waves, bool forward);

#endif
