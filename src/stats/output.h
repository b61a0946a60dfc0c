/* The files that settings ask for, and the JSON in them. */
#ifndef STATS_OUTPUT_H
#define STATS_OUTPUT_H

#include <stdint.h>
#include <stdio.h>

struct output {
    const char *variable, *path;
    FILE *file; /* NULL if none was asked for, or it could not be opened */
};

/* Opens at start-up, so that a bad path shows at once and a change of directory does no harm. The
 * path "-" means standard error. A failure of either call is reported, and the job goes on. */
struct output output_open(const char *variable, const char *path);
void output_close(struct output *output);

/* These write at `end`, and return the new end. None depends on the locale. */
char *json_integer(char *end, int64_t value);

/* Writes value / 10^places. */
char *json_decimal(char *end, int64_t value, int places);

/* Writes a quoted string, in at most JSON_GROWTH bytes for each of the text and its terminator.
 * Bytes that are not UTF-8 become U+FFFD. */
enum { JSON_GROWTH = 6 };
char *json_string(char *end, const char *text);

#endif
