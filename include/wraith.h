/* Wraith's extensions to MPI. A program needs none of them to be served. */
#ifndef WRAITH_H
#define WRAITH_H

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the library's version as "major.minor.patch". Callable at any time. */
const char *wraith_version(void);

/* Mark a region of the calling thread in WRAITH_TRACE, and do nothing without it. Regions nest, up
 * to 64 deep. The first 127 bytes of the name are copied. */
void wraith_region_begin(const char *name);
void wraith_region_end(void);

#ifdef __cplusplus
}
#endif

#endif
