/* Reads a text file line by line, gzipped or not, and words its errors. */
#ifndef MD_IO_TEXT_H
#define MD_IO_TEXT_H

#include "md/io/word.h"

#include <stdbool.h>
#include <stddef.h>
#include <zlib.h>

#define TEXT_MAX_WORDS 128

/* The twelfth power of this, times itself, is still a double. */
#define LARGEST_NUMBER 1e18

/* Each kind has a limit to its size. */
enum text_kind {
    TEXT_CONFIGURATION,
    TEXT_STRUCTURE,
    TEXT_COORDINATES,
    TEXT_COLUMNS,
    TEXT_PARAMETERS,
    TEXT_CELL,
    TEXT_EXTRA_BONDS,
    TEXT_AMBER_TOPOLOGY,
    TEXT_AMBER_COORDINATES,
};

struct text {
    const char *path;
    long number; /* of the current line, from 1 */
    char *line;  /* without its end; the caller may change it */
    size_t length;
    int word_count; /* after text_split() */
    char *words[TEXT_MAX_WORDS];
    bool failed; /* an error has been described */

    enum text_kind kind;
    size_t size;  /* of what has been read, once unpacked */
    size_t atoms; /* the caller counts them, and each raises the limit to the size */
    gzFile file;
    char *buffer;
    size_t start, end;
    bool exhausted, after_return;
};

/* `path` must outlive the reader. After a failure there is nothing to close. */
bool text_open(struct text *text, const char *path, enum text_kind kind);

/* Returns false if any error has been described. */
bool text_close(struct text *text);

/* Moves to the next line. Returns false at the end of the file and after an error. */
bool text_next(struct text *text);

/* Cuts the line into words at white space, and returns how many there are. */
int text_split(struct text *text);

/* Describes an error at the current line, unless one has been described, and returns false. */
__attribute__((format(printf, 2, 3))) bool text_fail(struct text *text, const char *format, ...);

/* Parses `count` words from word `first` on, none beyond LARGEST_NUMBER. `what` names them in the
 * error. */
bool text_numbers(struct text *text, int first, int count, double *values, const char *what);

#endif
