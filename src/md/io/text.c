#include "md/io/text.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/io/input_file.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef TEXT_LONGEST_LINE
#define TEXT_LONGEST_LINE (1 << 18)
#endif
#define BUFFER_SIZE (TEXT_LONGEST_LINE + 1)

/* A file of atoms may be as long as the atoms read so far call for, so that neither a count in a
 * heading nor a small gzip file can keep the reader busy. Real files need under 0.5 KiB an atom. */
static const struct {
    const char *name;
    size_t mebibytes, kibibytes_per_atom;
    bool reread;
} kinds[] = {
    [TEXT_CONFIGURATION] = {"a configuration", 16, 0, true},
    [TEXT_STRUCTURE] = {"a PSF", 16, 2, false},
    [TEXT_COORDINATES] = {"a PDB file", 16, 2, true},
    [TEXT_COLUMNS] = {"a PDB file", 16, 2, false},
    [TEXT_PARAMETERS] = {"a parameter file", 32, 0, false},
    [TEXT_CELL] = {"an .xsc or .xst file", 256, 0, false},
    [TEXT_EXTRA_BONDS] = {"a file of extra bonds", 64, 0, false},
    [TEXT_AMBER_TOPOLOGY] = {"an Amber topology", 16, 2, false},
    [TEXT_AMBER_COORDINATES] = {"a file of Amber coordinates", 16, 2, true},
};

static bool check_size(struct text *text)
{
    size_t base = kinds[text->kind].mebibytes, per_atom = kinds[text->kind].kibibytes_per_atom;
    if (text->size <= (base << 20) + (per_atom << 10) * text->atoms)
        return true;
    if (per_atom == 0)
        return text_fail(text, "the file is too large. The limit for %s is %zu MiB.",
                         kinds[text->kind].name, base);
    return text_fail(text,
                     "the file is too large for the %zu atoms read so far. The limit for %s is %zu "
                     "MiB and %zu KiB for each atom.",
                     text->atoms, kinds[text->kind].name, base, per_atom);
}

/* Moves what is unread to the front of the buffer and fills the rest. */
static bool refill(struct text *text)
{
    text->end -= text->start;
    memmove(text->buffer, text->buffer + text->start, text->end);
    text->start = 0;
    if (text->end == BUFFER_SIZE) {
        text->number++;
        return text_fail(text, "the line is longer than %d characters.", TEXT_LONGEST_LINE);
    }

    int count = gzread(text->file, text->buffer + text->end, BUFFER_SIZE - text->end);
    const char *fault = input_file_error(text->file);
    if (fault)
        return text_fail(text, "%s.", fault);
    if (memchr(text->buffer + text->end, '\0', count))
        return text_fail(text, "this is a binary or UTF-16 file. It must be ASCII or UTF-8 text.");
    text->size += count;
    text->end += count;
    text->buffer[text->end] = '\0';
    text->exhausted = count == 0;
    return check_size(text);
}

bool text_open(struct text *text, const char *path, enum text_kind kind)
{
    *text = (struct text){.path = path, .kind = kind};
    int descriptor = input_file_open(path, kinds[kind].reread);
    if (descriptor < 0)
        return false;
    text->file = input_file_unpack(descriptor);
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
    for (int i = 0; i < count; i++) {
        const char *word = text->words[first + i];
        if (!parse_number(word, &values[i]))
            return text_fail(text, "'%.40s' is not a number. Expected %s.", word, what);
        if (fabs(values[i]) > LARGEST_NUMBER)
            return text_fail(text, "%s is beyond the limit of %g. Expected %s.", word,
                             LARGEST_NUMBER, what);
    }
    return true;
}
