/* A string that grows. */
#ifndef MD_COLVARS_BUFFER_H
#define MD_COLVARS_BUFFER_H

#include <stddef.h>

struct buffer {
    char *string; /* for free(); NULL until something is printed */
    size_t length, capacity;
};

__attribute__((format(printf, 2, 3))) void buffer_print(struct buffer *buffer, const char *format,
                                                        ...);

#endif
