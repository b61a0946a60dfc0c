#include "text.h"

#include "md/base/failure.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Also the longest line. */
#define BUFFER_SIZE (1 << 18)

gzFile open_maybe_gzipped(const char *path)
{
    gzFile file = gzopen(path, "rbe");
    int error = errno;
    char packed[PATH_MAX];
    if (!file && error == ENOENT && snprintf(packed, sizeof packed, "%s.gz", path) < PATH_MAX)
        file = gzopen(packed, "rbe");
    if (!file)
        fail("cannot open %s: %s.", path, strerror(error));
    return file;
}

/* Moves what is unread to the front of the buffer and fills the rest. */
static bool refill(struct text *text)
{
    text->end -= text->start;
    memmove(text->buffer, text->buffer + text->start, text->end);
    text->start = 0;
    if (text->end == BUFFER_SIZE)
        return text_fail(text, "the next line is longer than %d characters.", BUFFER_SIZE);

    int count = gzread(text->file, text->buffer + text->end, BUFFER_SIZE - text->end);
    int status, error = errno;
    gzerror(text->file, &status);
    if (status == Z_ERRNO)
        return text_fail(text, "%s.", strerror(error));
    if (status != Z_OK)
        return text_fail(text, "the compressed data is damaged or cut short.");
    if (memchr(text->buffer + text->end, '\0', count))
        return text_fail(text, "this is a binary or UTF-16 file. It must be ASCII or UTF-8 text.");
    text->end += count;
    text->buffer[text->end] = '\0';
    text->exhausted = count == 0;
    return true;
}

bool text_open(struct text *text, const char *path)
{
    *text = (struct text){.path = path, .file = open_maybe_gzipped(path)};
    if (!text->file)
        return false;
    text->buffer = allocate(BUFFER_SIZE + 1, 1);
    if (!refill(text))
        return text_close(text);
    if (starts_with(text->buffer, "\xef\xbb\xbf"))
        text->start = 3;
    return true;
}

bool text_close(struct text *text)
{
    gzclose(text->file);
    free(text->buffer);
    text->file = NULL;
    text->buffer = NULL;
    return !text->failed;
}

bool text_next(struct text *text)
{
    while (!text->failed) {
        if (text->after_return && text->start < text->end) {
            text->start += text->buffer[text->start] == '\n';
            text->after_return = false;
        }
        char *line = text->buffer + text->start;
        size_t length = strcspn(line, "\r\n");
        bool complete = line[length] != '\0';
        if (!complete && !text->exhausted) {
            refill(text);
            continue;
        }
        if (!complete && length == 0)
            return false;
        text->after_return = line[length] == '\r';
        text->start += length + complete;
        line[length] = '\0';
        text->line = line;
        text->length = length;
        text->number++;
        return true;
    }
    return false;
}

/* The length of the white space at `at`. Text pasted from a web page has no-break spaces, and files
 * that have passed through DOS end in control-Z. */
static int space_at(const char *at)
{
    if (*at > 0 && *at <= ' ')
        return 1;
    return at[0] == '\xc2' && at[1] == '\xa0' ? 2 : 0;
}

int text_split(struct text *text)
{
    text->word_count = 0;
    bool in_word = false;
    for (char *at = text->line; *at;) {
        int space = space_at(at);
        if (space) {
            *at = '\0';
        } else if (!in_word) {
            if (text->word_count == TEXT_MAX_WORDS) {
                text_fail(text, "the line has more than %d words.", TEXT_MAX_WORDS);
                return text->word_count = 0;
            }
            text->words[text->word_count++] = at;
        }
        in_word = !space;
        at += space ? space : 1;
    }
    return text->word_count;
}

bool text_fail(struct text *text, const char *format, ...)
{
    if (text->failed)
        return false;
    text->failed = true;
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (text->number == 0)
        return fail("%s: %s", text->path, cause);
    return fail("%s:%ld: %s", text->path, text->number, cause);
}

bool text_numbers(struct text *text, int first, int count, double *values, const char *what)
{
    if (text->word_count < first + count)
        return text_fail(text, "the line is too short for %s.", what);
    for (int i = 0; i < count; i++)
        if (!parse_number(text->words[first + i], &values[i]))
            return text_fail(text, "'%.40s' is not a number. Expected %s.", text->words[first + i],
                             what);
    return true;
}

bool parse_number(const char *word, double *value)
{
    char copy[64], *end;
    size_t length = strspn(word, "0123456789+-.eEdD");
    if (length == 0 || length >= sizeof copy || word[length])
        return false;
    for (size_t i = 0; i <= length; i++)
        copy[i] = word[i] == 'd' || word[i] == 'D' ? 'e' : word[i];
    *value = strtod(copy, &end);
    return !*end && isfinite(*value);
}

bool parse_integer(const char *word, long *value)
{
    bool negative = *word == '-';
    word += negative || *word == '+';
    int digits = 0;
    long size = 0;
    for (; digits < 18 && word[digits] >= '0' && word[digits] <= '9'; digits++)
        size = 10 * size + (word[digits] - '0');
    *value = negative ? -size : size;
    return digits > 0 && !word[digits];
}

bool parse_whole(const char *word, long least, long most, long *value)
{
    double number;
    if (!parse_integer(word, value)) {
        if (!parse_number(word, &number) || number != floor(number) || fabs(number) > 1e15)
            return false;
        *value = (long)number;
    }
    return *value >= least && *value <= most;
}

char *copy_string(const char *string)
{
    size_t size = strlen(string) + 1;
    return memcpy(allocate(size, 1), string, size);
}

void to_upper_case(char *string)
{
    for (; *string; string++)
        if (*string >= 'a' && *string <= 'z')
            *string += 'A' - 'a';
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}
