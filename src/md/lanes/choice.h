/* Which build of the PME, bonded and constraint kernels to run. */
#ifndef MD_LANES_CHOICE_H
#define MD_LANES_CHOICE_H

#include <stdbool.h>

/* True if the AVX2 build exists and this processor can run it. */
bool lanes_have_avx2(void);

/* Makes whatever is created afterwards use the portable build, so that tests reach both. */
void lanes_keep_portable(bool portable);

/* The name of a kernel table in the build being compiled. */
#ifdef LANES_AVX2
#define LANES_NAME(table) table##_avx2
#else
#define LANES_NAME(table) table##_portable
#endif

/* The address of the best build of a kernel table. */
#ifdef LANES_WITH_AVX2
#define LANES_CHOOSE(table) (lanes_have_avx2() ? &table##_avx2 : &table##_portable)
#else
#define LANES_CHOOSE(table) (&table##_portable)
#endif

#endif
