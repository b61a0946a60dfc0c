/* The syntax of Colvars' files. A keyword's value is the rest of its line, or what stands between
 * braces, and may itself be a section of keywords. Reading goes on after a problem, so that all are
 * found at once. */
#ifndef MD_COLVARS_SECTION_H
#define MD_COLVARS_SECTION_H

#include "md/colvars/model.h"

struct problems {
    const char *path;
    const struct colvars_listener *listener;
    int count;
    char first[1024];
};

/* A line of 0 is left out of the message. */
__attribute__((format(printf, 3, 4))) void problems_add(struct problems *problems, long line,
                                                        const char *format, ...);

/* Returns false, with the first in `failure`, if there have been any. */
bool problems_finish(const struct problems *problems);

struct entry {
    char *keyword, *value;
    long line, value_line;
    bool taken;
};

struct section {
    struct problems *problems;
    const char *name; /* for messages */
    long line;
    LIST(struct entry) entries;
};

/* The whole of problems->path, or of a text. A section is empty if it cannot be read. */
struct section section_from_file(struct problems *problems);
struct section section_from_text(struct problems *problems, const char *text);

/* The value of one of `parent`'s entries. */
struct section section_open(const struct section *parent, const struct entry *entry);

void section_free(struct section *section);

/* Frees it too. Each entry that has not been taken is a problem. */
void section_close(struct section *section);

/* These take an entry, or return NULL. `keywords` has one or more spellings, with spaces between
 * them, in any letter case. The first is for what may be given once, and the second starts with an
 * `after` of NULL. */
const struct entry *section_find(struct section *section, const char *keywords);
const struct entry *section_next(struct section *section, const char *keywords,
                                 const struct entry *after);

/* Like section_find(), but it is a problem if there is none. */
const struct entry *section_require(struct section *section, const char *keyword);

/* Takes them all. */
void section_ignore(struct section *section, const char *keywords);

#endif
