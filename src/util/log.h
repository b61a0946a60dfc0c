/* Messages to the user, on standard error. */
#ifndef UTIL_LOG_H
#define UTIL_LOG_H

#include <stddef.h>

/* Prints "wraith: MESSAGE" in one write, so that lines of different ranks do not mix. */
void log_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the whole job, once what has been printed has had time to arrive. */
_Noreturn void log_abort(int status);

/* Prints the message and ends the whole job. For faults that no caller could recover from. */
_Noreturn void log_fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for a message that no sound process would send. */
_Noreturn void log_corruption(int sender, const char *fault);

/* Returns zeroed memory for the library's own bookkeeping, or ends the job with a message. */
void *allocate_or_die(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* The same for realloc. Added memory is not zeroed. */
void *resize_or_die(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/* Text such as "1.5 GiB", by value so that one message can hold several. */
struct size_text {
    char text[24];
};
struct size_text log_size(double bytes);

#endif
