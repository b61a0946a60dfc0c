/* Errors are described where they are found, and printed once by main. */
#ifndef TENSOR_FAILURE_H
#define TENSOR_FAILURE_H

#include <stdbool.h>
#include <stddef.h>

extern char failure[512];

/* Sets `failure` and returns false. */
__attribute__((format(printf, 1, 2))) bool fail(const char *format, ...);

/* Zeroed memory whose pages exist already, so that no timed phase pays for them. Ends the job if
 * there is none. */
void *allocate(size_t count, size_t size);

#endif
