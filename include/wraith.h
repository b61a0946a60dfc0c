/* Wraith's extensions to MPI. A program needs none of them to be served. */
#ifndef WRAITH_H
#define WRAITH_H

#ifdef __cplusplus
extern "C" {
#endif

/* Returns the library's version as "major.minor.patch". Callable at any time. */
const char *wraith_version(void);

#ifdef __cplusplus
}
#endif

#endif
