#include "md/colvars/section.h"

#include "md/base/failure.h"
#include "md/colvars/buffer.h"
#include "md/io/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_PROBLEMS = 100 };

static void report(struct problems *problems, const char *problem)
{
    if (problems->count++ == 0)
        snprintf(problems->first, sizeof problems->first, "%s", problem);
    if (problems->listener && problems->count <= MOST_PROBLEMS)
        problems->listener->report(problems->listener->context, problem);
}

void problems_add(struct problems *problems, long line, const char *format, ...)
{
    char cause[700], place[24] = "", problem[sizeof problems->first];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (line)
        snprintf(place, sizeof place, ":%ld", line);
    snprintf(problem, sizeof problem, "%.290s%s: %s", problems->path, place, cause);
    report(problems, problem);
}

bool problems_finish(const struct problems *problems)
{
    return problems->count == 0 || fail("%s", problems->first);
}

/* Drops comments, and leaves no white space but ' ' and '\n'. People end lines with a semicolon, as
 * in Tcl, and Colvars does not mind. */
static char *clean(const char *text)
{
    char *cleaned = allocate(strlen(text) + 1, 1), *next = cleaned;
    for (const char *at = text; *at; at++) {
        if (*at == '#') {
            at += strcspn(at, "\r\n") - 1;
        } else if (*at == '\r' || *at == '\n') {
            at += at[0] == '\r' && at[1] == '\n';
            *next++ = '\n';
        } else if (starts_with(at, "\xef\xbb\xbf")) {
            at += 2;
        } else if (starts_with(at, "\xc2\xa0")) {
            at++;
            *next++ = ' ';
        } else {
            *next++ = (unsigned char)*at < ' ' || *at == ';' ? ' ' : *at;
        }
    }
    return cleaned;
}

static bool check_braces(struct problems *problems, const char *text)
{
    long line = 1, opened = 0, depth = 0;
    for (; *text && depth >= 0; text++) {
        line += *text == '\n';
        if (*text == '{' && depth++ == 0)
            opened = line;
        depth -= *text == '}';
    }
    if (depth < 0)
        problems_add(problems, line, "this '}' closes nothing.");
    if (depth > 0)
        problems_add(problems, opened, "the block that begins here lacks a '}'.");
    return depth == 0;
}

struct cursor {
    const char *at;
    long line;
};

static struct cursor after_space(struct cursor cursor)
{
    for (; *cursor.at == ' ' || *cursor.at == '\n'; cursor.at++)
        cursor.line += *cursor.at == '\n';
    return cursor;
}

/* The first `stop` that is outside all braces opened since the cursor, or else the text's end. */
static struct cursor find_outside_braces(struct cursor cursor, char stop)
{
    for (long depth = 0; *cursor.at && (depth > 0 || *cursor.at != stop); cursor.at++) {
        depth += (*cursor.at == '{') - (*cursor.at == '}');
        cursor.line += *cursor.at == '\n';
    }
    return cursor;
}

static char *copy_trimmed(const char *start, const char *end)
{
    while (end > start && (end[-1] == ' ' || end[-1] == '\n'))
        end--;
    return memcpy(allocate(end - start + 1, 1), start, end - start);
}

/* The text is clean, and its braces match. */
static void split(struct section *section, struct cursor cursor)
{
    while (*(cursor = after_space(cursor)).at) {
        const char *keyword = cursor.at;
        cursor.at += strcspn(keyword, " \n{");
        struct entry *entry = LIST_ADD(section->entries);
        entry->keyword = copy_trimmed(keyword, cursor.at > keyword ? cursor.at : keyword + 1);
        entry->line = cursor.line;
        struct cursor start = after_space(cursor);
        bool braced = *start.at == '{';
        if (braced) {
            start.at++;
            start = after_space(start);
        } else if (start.line > cursor.line) {
            start = cursor;
        }
        cursor = find_outside_braces(start, braced ? '}' : '\n');
        entry->value = copy_trimmed(start.at, cursor.at);
        entry->value_line = start.line;
        cursor.at += braced;
    }
}

struct section section_from_text(struct problems *problems, const char *text)
{
    struct section section = {problems, .name = "the configuration"};
    char *cleaned = clean(text);
    if (check_braces(problems, cleaned))
        split(&section, (struct cursor){cleaned, 1});
    free(cleaned);
    return section;
}

struct section section_from_file(struct problems *problems)
{
    struct text text;
    struct buffer contents = {0};
    bool good = text_open(&text, problems->path, TEXT_CONFIGURATION);
    while (good && text_next(&text))
        buffer_print(&contents, "%s\n", text.line);
    good = good && text_close(&text);
    if (!good)
        report(problems, failure);
    struct section section =
        section_from_text(problems, good && contents.string ? contents.string : "");
    free(contents.string);
    return section;
}

struct section section_open(const struct section *parent, const struct entry *entry)
{
    struct section section = {parent->problems, entry->keyword, .line = entry->line};
    split(&section, (struct cursor){entry->value, entry->value_line});
    return section;
}

void section_free(struct section *section)
{
    for (size_t i = 0; i < section->entries.count; i++) {
        free(section->entries.at[i].keyword);
        free(section->entries.at[i].value);
    }
    free(section->entries.at);
}

void section_close(struct section *section)
{
    for (size_t i = 0; i < section->entries.count; i++) {
        const struct entry *entry = &section->entries.at[i];
        if (!entry->taken)
            problems_add(section->problems, entry->line, "'%.60s' is not a keyword of %s.",
                         entry->keyword, section->name);
    }
    section_free(section);
}

static bool is_among(const char *word, const char *words)
{
    for (size_t length = strlen(word); *words; words += strspn(words, " ")) {
        size_t other = strcspn(words, " ");
        if (other == length && strncasecmp(word, words, length) == 0)
            return true;
        words += other;
    }
    return false;
}

const struct entry *section_next(struct section *section, const char *keywords,
                                 const struct entry *after)
{
    for (size_t i = after ? after - section->entries.at + 1 : 0; i < section->entries.count; i++) {
        struct entry *entry = &section->entries.at[i];
        if (is_among(entry->keyword, keywords)) {
            entry->taken = true;
            return entry;
        }
    }
    return NULL;
}

const struct entry *section_find(struct section *section, const char *keywords)
{
    const struct entry *first = section_next(section, keywords, NULL);
    for (const struct entry *other = first;
         other && (other = section_next(section, keywords, other));)
        problems_add(section->problems, other->line, "%s is given again, after line %ld.",
                     other->keyword, first->line);
    return first;
}

const struct entry *section_require(struct section *section, const char *keyword)
{
    const struct entry *entry = section_find(section, keyword);
    if (!entry)
        problems_add(section->problems, section->line, "%s needs %s.", section->name, keyword);
    return entry;
}

void section_ignore(struct section *section, const char *keywords)
{
    const struct entry *entry = NULL;
    do
        entry = section_next(section, keywords, entry);
    while (entry);
}
